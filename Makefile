VERSION := $(shell cat .python-version)
# The version that the project asks for, if it is on the PATH and runs.
PYTHON ?= $(shell python$(VERSION) -c '' 2>/dev/null && echo python$(VERSION) || echo python3)
BIN := .venv/bin
# Written last, and named for the version, so that an environment that is half made or of another Python is made again.
MADE := .venv/made-with-$(shell $(PYTHON) -c 'import sys; print(*sys.version_info[:2], sep=".")')
# Tests run in a process for each core, so BLAS threads only get in the way.
export OPENBLAS_NUM_THREADS := 1

.PHONY: report findings test thorough lint bench remake

report: .venv/installed
	$(BIN)/lemmata check

findings: .venv/installed
	$(BIN)/python -m lemmata.reports.findings reports/catalog.md

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

thorough: .venv/installed-dev
	LEMMATA_THOROUGH=1 $(BIN)/python -m pytest -n auto --dist worksteal

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-bench
	$(BIN)/python -m benchmarks $(PARTS)

# `remake` applies where the environment's own Python has gone.
$(MADE): $(if $(realpath $(BIN)/python),,remake)
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(VERSION)".split("."))))' \
		|| { echo "lemmata needs Python $(VERSION). Name one: make PYTHON=/path/to/python$(VERSION)" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
	touch $@

.venv/installed: pyproject.toml $(MADE)
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q api theorems numerics checks reports
	touch $@

.venv/installed-%: pyproject.toml $(MADE)
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	$(BIN)/python -m compileall -q api theorems numerics checks reports
	touch $@ .venv/installed
