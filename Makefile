PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
ON_BOTH_DATABASES := tests/service tests/web tests/team tests/ops

.PHONY: demo install test test-long test-postgresql lint

demo: $(INSTALLED)
	$(BIN)/fewlabel demo $(ARGS)

install: $(INSTALLED)
	@echo "Next: . .venv/bin/activate && fewlabel serve"

# Two processes of one thread each.
test test-long test-postgresql: export OMP_NUM_THREADS = 1
test test-long test-postgresql: export OPENBLAS_NUM_THREADS = 1

test: $(INSTALLED)
	$(BIN)/pytest -n 2 $(ARGS)

test-long: $(INSTALLED)
	$(BIN)/pytest -n 2 -m long $(ARGS)
ifndef ARGS
	$(MAKE) test-postgresql
endif

# The service's tests again, long ones included, with a throwaway PostgreSQL in place of SQLite.
test-postgresql: $(INSTALLED)
	$(BIN)/pytest -n 2 --ds tests.settings_postgresql -m '' $(or $(ARGS),$(ON_BOTH_DATABASES))

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m django makemigrations --check --dry-run --settings tests.settings

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Fewlabel needs Python 3.11 or newer; choose one with PYTHON=...")'
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes, mostly for PyTorch."
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
