PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# The install is editable, so only these call for another.
BUILT_FROM := setup.py setup.cfg CMakeLists.txt \
	$(wildcard msg/* srv/* action/* compat/*/*/* compat/*/*.py)

# The extra's own pins, so that the interfaces are not compiled again.
LIBERO := $(shell sed -n '/^libero =/,/^[^ ]/s/^  *//p' setup.cfg)

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# With it, each of a graph's processes would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup setup-libero test lint test-real-model

demo: $(INSTALLED)
	$(BIN)/motormind run "put the blue cube in the bowl" --sim tabletop --animation runs/demo.gif

setup: $(INSTALLED)

$(INSTALLED): $(BUILT_FROM)
	@PYTHON=$(PYTHON) scripts/system-packages
	$(PYTHON) -m venv .venv
	@echo "Installing, and compiling the ROS interfaces. This takes a few minutes, once."
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[sim,dev]'
	@touch $@

# LIBERO asks for opencv-python, which overwrites the headless build's files, so put those back.
setup-libero: $(INSTALLED)
	$(BIN)/pip install --quiet --disable-pip-version-check $(LIBERO)
	$(BIN)/pip uninstall --quiet --yes opencv-python
	$(BIN)/pip install --quiet --disable-pip-version-check --force-reinstall --no-deps opencv-python-headless

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

test-real-model: $(INSTALLED)
	scripts/test-real-model
