# `make demo` and `make test` need only Python 3.11 or newer and make. They install into .venv.

PYTHON ?= python3
BIN := .venv/bin
PYTEST := MAKEFLAGS= $(BIN)/python -m pytest -q
SLOW := mpspdz qemu system docker
C_FILES = $(shell find device_firmware harness tests -name build -prune -o -name '*.[ch]' -print)

.PHONY: demo install test test-all $(SLOW:%=test-%) lint format

demo: install
	$(BIN)/transcipher demo

install: .venv/.has-all

test: .venv/.has-test
	$(PYTEST) -n auto --maxprocesses 4 --dist worksteal -m "not ($(subst $() , or ,$(SLOW)))"

# Each of these suites skips, with the reason, what its programs are not installed for.
test-mpspdz test-qemu: .venv/.has-test
	$(PYTEST) -n 2 --dist worksteal -m "$(@:test-%=%) and not (system or docker)"

# A file's tests stay together, because they share an installation or a set of servers.
test-system: .venv/.has-test
	$(PYTEST) -n 2 --dist loadfile -m system

test-docker: .venv/.has-test
	$(PYTEST) -m docker

test-all: test $(SLOW:%=test-%)

lint: .venv/.has-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	clang-format --dry-run --Werror $(C_FILES)

format: .venv/.has-lint
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	clang-format -i $(C_FILES)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "transcipher needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[$*]'
	$(BIN)/python -m compileall -q transcipher harness mpc_programs
	@touch $@
