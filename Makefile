PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
LINKS := retinue/nodes retinue/graphs retinue/checkpoints

.PHONY: run serve studio notebooks test test-slow test-package lint bench reference pins

run: .venv/.runtime
	@$(BIN)/retinue demo

serve: .venv/.web
	@$(BIN)/retinue serve --demo --port $(or $(PORT),8000)

# langgraph.json turns off the server's other calls home. This one is made before that file is read.
studio: .venv/.studio
	LANGGRAPH_CLI_NO_ANALYTICS=1 $(BIN)/langgraph dev --host 127.0.0.1 --port $(or $(PORT),2024) --no-browser --n-jobs-per-worker 4

notebooks: .venv/.notebooks
	$(BIN)/jupyter lab notebooks

test: .venv/.dev
	$(BIN)/pytest -q -n 3 --dist worksteal -m "not slow"

test-slow: .venv/.dev tests/node/node_modules
	$(BIN)/retinue download
	$(BIN)/pytest -q -n 2 --dist worksteal -m slow

test-package:
	PYTHON=$(PYTHON) .ci/package

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p retinue
	$(BIN)/lint-imports --no-cache

bench: .venv/.dev
	$(BIN)/python -m benchmarks.peers

reference: .venv/.dev
	$(BIN)/python docs/make_reference.py

pins: .venv/.dev .venv/.notebooks
	$(BIN)/python -m pip freeze --exclude-editable > constraints.txt

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit("Retinue needs Python 3.11 or later: run make PYTHON=python3.11" if sys.version_info < (3, 11) else 0)'
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python $(LINKS)
	$(INSTALL) .
	@touch $@

.venv/.studio .venv/.notebooks .venv/.web: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python $(LINKS)
	$(INSTALL) ".[$*]"
	@touch $@ .venv/.runtime

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python $(LINKS)
	$(INSTALL) ".[dev]"
	@touch $@ .venv/.runtime .venv/.studio .venv/.web

# Only tests use Node, and without it those are skipped.
tests/node/node_modules: tests/node/package-lock.json
	if command -v npm >/dev/null; then cd tests/node && npm ci --silent --no-audit --no-fund --ignore-scripts; fi

# mypy and editors do not read setuptools' package-dir table.
$(LINKS):
	@ln -s ../$(@F) $@
