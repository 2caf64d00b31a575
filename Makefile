PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
LINKS := retinue/nodes retinue/graphs retinue/checkpoints

.PHONY: run test test-slow lint pins

run: .venv/.runtime
	@$(BIN)/retinue demo

test: .venv/.dev
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not slow"

test-slow: .venv/.dev
	$(BIN)/retinue download
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p retinue

pins: .venv/.dev
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Retinue needs Python 3.11 or later: run make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python $(LINKS)
	$(INSTALL) .
	@touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python $(LINKS)
	$(INSTALL) ".[dev]"
	@touch $@ .venv/.runtime

# mypy and editors do not read setuptools' package-dir table.
$(LINKS):
	@ln -s ../$(@F) $@
