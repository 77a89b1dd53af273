# The first Python on the PATH that is 3.11 or newer, unless you name one: make test PYTHON=python3.13
PYTHON ?= $(shell for python in python3 python3.13 python3.12 python3.11; do \
	$$python -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$python && break; done)
VENV ?= .venv
BIN = $(VENV)/bin
BENCH ?= everything

.PHONY: demo install test trials live lint docs bench

demo: install
	@$(BIN)/taskwarden demo

install: $(VENV)/.installed

test: $(VENV)/.dev
	$(BIN)/pytest -q -n 5 --dist worksteal $(ARGS)

# Outages, kills, hangs and faulty plugins, with real processes.
trials: $(VENV)/.dev
	$(BIN)/pytest -q -n 5 --dist worksteal -m 'trial and not live' $(ARGS)

# The real coding agents, OpenClaw and ClawTeam on a scripted model. They are installed into .cache/.
live: $(VENV)/.dev
	$(BIN)/pytest -q -m '$(or $(ONLY),live)' $(ARGS)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.dev
	$(BIN)/python -m tests.manual

# On the built package alone: development tools slow an empty interpreter, which would flatter the ratios.
bench:
	test -d .venv-bench || $(PYTHON) -m venv .venv-bench
	.venv-bench/bin/pip uninstall -q -y setuptools
	.venv-bench/bin/pip install -q '.[postgres]'
	.venv-bench/bin/python -m benchmarks.$(BENCH) $(ARGS)

$(BIN)/pip:
	@test -n "$(PYTHON)" || { echo "taskwarden needs Python 3.11 or newer"; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e '.[dev]'
	@touch $@ $(VENV)/.installed
