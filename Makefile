PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# The install is editable, so only these call for another.
BUILT_FROM := setup.py setup.cfg CMakeLists.txt \
	$(wildcard msg/* srv/* action/* compat/*/*/* compat/*/*.py)

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# With it, each of a graph's processes would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup test lint test-real-model

demo: $(INSTALLED)
	$(BIN)/motormind run "put the blue cube in the bowl" --sim tabletop --animation runs/demo.gif

setup: $(INSTALLED)

$(INSTALLED): $(BUILT_FROM)
	@PYTHON=$(PYTHON) scripts/system-packages
	$(PYTHON) -m venv .venv
	@echo "Installing, and compiling the ROS interfaces. This takes a few minutes, once."
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[sim,dev]'
	@touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest

test-real-model: $(INSTALLED)
	scripts/test-real-model
