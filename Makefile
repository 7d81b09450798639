PYTHON ?= python3
BIN := .venv/bin
NODE_TOOLS := tests/browser

.PHONY: run test lint format faults

run: .venv/.installed
	$(BIN)/sonopinion serve

test: lint
	$(BIN)/pytest

lint: .venv/.installed-dev $(NODE_TOOLS)/node_modules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy
	npm --prefix $(NODE_TOOLS) run lint

format: .venv/.installed-dev $(NODE_TOOLS)/node_modules
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	npm --prefix $(NODE_TOOLS) run format

# The fault tests at full length. `make test` runs short versions of them.
faults: .venv/.installed-dev
	SONOPINION_TEST_THOROUGH=1 $(BIN)/pytest tests/faults

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Python compiles and keeps each module when it is first used, and most of these never are.
unexport PYTHONDONTWRITEBYTECODE

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable .
	touch $@

.venv/.installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --no-compile --editable '.[dev]'
	touch $@ .venv/.installed

$(NODE_TOOLS)/node_modules: $(NODE_TOOLS)/package-lock.json
	npm ci --prefix $(NODE_TOOLS) --no-audit --no-fund
	touch $@
