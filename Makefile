PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/pip --quiet --disable-pip-version-check
INSTALLED := .venv/installed
DEV_TOOLS := .venv/dev-tools
# The install is editable, so only these call for another.
BUILT_FROM := setup.py setup.cfg CMakeLists.txt compat/CMakeLists.txt \
	$(wildcard cmake/* msg/* srv/* action/* compat/*/*/* compat/*/*.py)

# Prints an extra's requirements. Asking pip for the extra would compile the interfaces again.
extra = sed -n '/^$(1) =/,/^[^ ]/s/^  *//p' setup.cfg

export ROS_AUTOMATIC_DISCOVERY_RANGE := LOCALHOST
# With it, each of a graph's processes would compile the package again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo setup setup-libero test lint test-real-model

demo: $(INSTALLED)
	$(BIN)/motormind run "put the blue cube in the bowl" --sim tabletop --animation runs/demo.gif

setup: $(DEV_TOOLS)

$(INSTALLED): $(BUILT_FROM)
	@PYTHON=$(PYTHON) scripts/system-packages
	$(PYTHON) -m venv .venv
	@echo "Installing, and compiling the ROS interfaces. This takes a few minutes, once."
	@# Python 3.10 comes with a pip that can search for minutes, and then fail.
	$(PIP) install 'pip>=23.2'
	$(PIP) install --no-compile --editable '.[sim]'
	@# pip would do this on one core. Like pip, pass over files written for another Python.
	@$(BIN)/python -W ignore -m compileall -qq -j 0 .venv/lib motormind_ros || true
	@touch $@

$(DEV_TOOLS): $(INSTALLED)
	$(call extra,dev) | $(PIP) install --requirement /dev/stdin
	@touch $@

# LIBERO asks for opencv-python, which overwrites the headless build's files, so put those back.
setup-libero: setup
	$(call extra,libero) | $(PIP) install --requirement /dev/stdin
	$(PIP) uninstall --yes opencv-python
	$(PIP) install --force-reinstall --no-deps opencv-python-headless

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(BIN)/pytest -m 'not alone and not real_model' -n 2 --dist loadfile
	$(BIN)/pytest -m alone

test-real-model: setup
	scripts/test-real-model
