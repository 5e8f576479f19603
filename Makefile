PYTHON ?= python3
# PyPI's torch for Linux is a CUDA build of several GB. For a GPU, set this to https://pypi.org/simple.
TORCH_INDEX ?= https://download.pytorch.org/whl/cpu
TORCH := $(shell grep '^torch==' constraints.txt)
BIN := .venv/bin

.PHONY: install run test lint

install: .venv/installed

run: install
	$(BIN)/wayvane demo

test: install
	$(BIN)/pytest $(ARGS)

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/deptry app models migrations
	$(BIN)/lint-imports --no-cache

.venv/installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
ifeq ($(shell uname -s),Linux)
	$(BIN)/pip install --quiet --no-deps --no-index $(TORCH) 2>/dev/null || \
		$(BIN)/pip install --quiet --no-deps --index-url $(TORCH_INDEX) $(TORCH)
endif
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
