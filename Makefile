PYTHON ?= python3
# PyPI's torch for Linux is a CUDA build of several GB. For a GPU, set this to https://pypi.org/simple.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := $(shell grep '^torch==' constraints.txt)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
# These need no PostgreSQL, which a test among the others stops for a while.
FIRST_HALF := tests/delay tests/demo tests/library

.PHONY: install run test test-first-half test-second-half lint

install: .venv/installed

run: .venv/runnable
	$(BIN)/wayvane demo

test: install
ifdef ARGS
	$(BIN)/pytest $(ARGS)
else
	$(MAKE) --jobs 2 --keep-going test-first-half test-second-half
endif

test-first-half:
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --durations 10 $(FIRST_HALF)

test-second-half:
	OMP_NUM_THREADS=1 $(BIN)/pytest --quiet --durations 10 $(addprefix --ignore ,$(FIRST_HALF))

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/deptry app models migrations
	$(BIN)/lint-imports --no-cache

.venv/runnable: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
ifeq ($(shell uname -s),Linux)
	$(BIN)/pip install --quiet --no-deps --no-index $(TORCH) 2>/dev/null || \
		$(BIN)/pip install --quiet --no-deps --index-url $(TORCH_INDEX) $(TORCH)
endif
	$(INSTALL) .
	touch $@

.venv/installed: .venv/runnable
	$(INSTALL) '.[dev]'
	$(BIN)/python -m compileall -q app models migrations
	touch $@
