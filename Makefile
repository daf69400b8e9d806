# Everything installs into .venv. A stamp file there records each install, so a second run installs nothing.

PYTHON ?= python3
BIN := .venv/bin
PYTEST := OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo install test test-slow lint swipl pipeline browsers postgres

demo: install
	$(BIN)/gleaner cv data/protein -o results/protein

install: .venv/installed swipl

test: .venv/installed-dev swipl
	$(PYTEST) -m "not slow"

# The manual's examples, public data, the browsers, PostgreSQL, clusters and signals.
test-slow: .venv/installed-dev swipl
	$(PYTEST) -m slow

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# For text. Without it, `make test` skips the tests that parse.
pipeline: .venv/installed-dev
	@sh .ci/install-pipeline

# For the report's tests, which skip without it.
browsers: .venv/created
	@sh .ci/install-browsers

# For the tests that read a live database, which skip without it.
postgres:
	@sh .ci/install-postgres

swipl: .venv/created
	@sh .ci/install-swipl

.venv/created:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15))' || \
		{ echo "Gleaner needs Python 3.15 or later. Name one, as in: make demo PYTHON=python3.15" >&2; exit 1; }
	sh .ci/create-venv "$(PYTHON)"
	@touch $@

.venv/installed: pyproject.toml .venv/created
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/installed-dev: pyproject.toml .venv/created
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch .venv/installed $@
