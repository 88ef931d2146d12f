ifeq ($(OS),Windows_NT)
PYTHON ?= python
BIN := .venv/Scripts
else
PYTHON ?= python3
BIN := .venv/bin
endif
# The standard library as each platform has it. The other libraries are checked once, by `mypy`.
ELSEWHERE := --config-file= --no-site-packages --ignore-missing-imports --disable-error-code arg-type

# Many tests start Blindspot afresh, which takes a second longer with no bytecode.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test test-models lint catalogue

run: .venv/.run
	$(BIN)/blindspot ui

test: .venv/.dev
	$(BIN)/pytest -q -m "not models" -n 2 --dist loadfile --no-loadscope-reorder

test-models: .venv/.dev
	$(BIN)/pytest -q -m models

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy $(ELSEWHERE) --platform win32 --cache-dir .mypy_cache/win32 blindspot
	$(BIN)/mypy $(ELSEWHERE) --platform darwin --cache-dir .mypy_cache/darwin blindspot

catalogue: .venv/.dev
	$(BIN)/python scripts/catalogue.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/.run
