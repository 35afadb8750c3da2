PYTHON ?= python3
BIN := .venv/bin
# Tests run in a process for each core, so BLAS threads only get in the way.
export OPENBLAS_NUM_THREADS := 1

.PHONY: report findings test thorough lint bench

report: .venv/installed
	$(BIN)/lemmata check

findings: .venv/installed
	$(BIN)/python -m lemmata.reports.findings reports/catalog.md

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto

thorough: .venv/installed-dev
	LEMMATA_THOROUGH=1 $(BIN)/python -m pytest -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q api theorems numerics checks reports
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q api theorems numerics checks reports
	touch $@ .venv/installed
