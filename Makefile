PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -q
PIP_INSTALL := $(BIN)/python -m pip install -qq --disable-pip-version-check --constraint requirements.lock

.PHONY: demo report install test lint bench lock test-slow test-packaging test-browser test-cluster \
	test-clients test-container test-torch test-local-model test-system-python test-frameworks \
	test-integrations test-postgres test-reference

demo: install
	@$(BIN)/python examples/demo.py

# docs/own-database.md explains these. The shell reads DB, so that make never prints a password.
NAME = own_data
OUT := reports/$(NAME)-$(shell date +%Y%m%d-%H%M%S)
report: .venv/installed-sources
	@test -n "$$DB" || { echo "Name your data, as in: make report DB=shop.sqlite" >&2; exit 2; }
	@$(BIN)/vakra-domains compile "$(NAME)" --db "$$DB" $(COMPILE)
	@$(if $(RUN),$(BIN)/vakra-run,$(BIN)/python examples/own_agent.py) --domain "$(NAME)" --traces "$(OUT)" $(RUN)
	@$(BIN)/vakra-eval "$(OUT)" --html "$(OUT)/report.html"

install: .venv/installed

test: .venv/installed-dev
	$(PYTEST) --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@! grep -n '://' requirements.lock

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks.speed

test-slow test-packaging test-browser test-postgres: test-%: .venv/installed-dev
	$(PYTEST) -m $*

test-cluster: .venv/installed-dask
	$(PYTEST) -m cluster tests/runner

test-clients test-container: test-%: .venv/installed-dev
	tests/mcp_server/setup_$*.sh
	$(PYTEST) -m $* tests/mcp_server

test-torch: .venv/installed-dev
	tests/domains/setup_torch.sh
	.cache/torch-venv/bin/pytest -q -m torch tests/domains/published

test-frameworks: .venv/installed-dev
	tests/runner/setup_frameworks.sh
	.cache/frameworks-venv/bin/pytest -q -m frameworks tests/runner

# The project goes in as a wheel, since that is where `inspect eval` must find our task.
test-integrations: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .cache/integrations-venv
	$(BIN)/uv pip install --quiet --python .cache/integrations-venv --reinstall-package vakra-mcp \
		'.[inspect,otlp]' inspect-ai==0.3.298 pytest pytest-timeout hypothesis
	.cache/integrations-venv/bin/pytest -q -m integrations tests/vakra_mcp tests/evaluator/test_otlp.py

test-reference: .venv/installed-dev
	$(BIN)/uv venv --quiet --allow-existing --python $(BIN)/python .cache/reference-venv
	$(BIN)/uv pip install --quiet --python .cache/reference-venv --constraint requirements.lock \
		mcp-server-git==2026.10.19
	$(PYTEST) -m reference tests/upstream

test-local-model: .venv/installed-dev
	tests/runner/setup_local_model.sh
	$(PYTEST) -m local_model

# Debian 12's own Python is an early 3.11, whose regular expressions behave differently.
test-system-python: .venv/installed-dev
	PYTHONPATH=$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])') \
		/usr/bin/python3 -m pytest -q tests/evaluator/answers

# Pins with no hashes or addresses, so that they work with any package index.
lock: .venv/installed-dev
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --extra dev --extra dask \
		--no-header --no-annotate pyproject.toml \
		--output-file requirements.lock

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "vakra-mcp needs Python 3.11 or newer. Run: make PYTHON=/path/to/python3.11")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.lock | $(BIN)/python
	@echo "Installing vakra-mcp into .venv (about a minute, once)..."
	@$(PIP_INSTALL) --editable .
	@touch $@

.venv/installed-sources: .venv/installed
	@$(PIP_INSTALL) --editable '.[sources]'
	@touch $@

.venv/installed-dev: .venv/installed-sources
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@

.venv/installed-dask: .venv/installed-dev
	$(PIP_INSTALL) --editable '.[dask]'
	@touch $@
