# Every target sets up what it needs under .tools/ and .venv/, from Python 3.11+ alone.

PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/uv/bin/uv)
BIN := .venv/bin
ENV := .venv/.synced
RELEASED_PROTOS := tests/system/upgrade/releases/*/protos.binpb

# The tests start hundreds of processes. Without cached bytecode, each compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help run demo test test-tooling soak examples lint format stubs snapshots bench bench-quality

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

run: $(ENV) ## Start all four services and the console; ARGS="--port 7500" passes flags
	@exec $(BIN)/trueloom up --http-port 7448 $(ARGS)

demo: $(ENV) ## Replay a few scripted turns through a throwaway suite
	@$(BIN)/trueloom demo

test: $(ENV) ## Run every test that needs only Python
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile -m "not tooling" $(ARGS)

test-tooling: $(ENV) ## Test the manifests, alerts, snippets, console and agent frameworks; needs chromium and Node
	$(BIN)/pytest -q -m tooling --ignore tests/examples $(ARGS)

soak: $(ENV) ## Run 100,000 random operations under 50 kills, and check the history; ARGS="--seed 2"
	$(BIN)/python -m tests.soak $(ARGS)

examples: $(ENV) ## Run the four examples against a suite; needs Go, Node, Java and Maven
	$(BIN)/pytest -q tests/examples $(ARGS)

lint: $(ENV) ## Check style, types, imports, protos and stubs
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint
	$(BIN)/buf format --diff --exit-code
	for release in $(RELEASED_PROTOS); do $(BIN)/buf breaking --against $$release || exit; done
	$(BIN)/python scripts/stubs.py --check

format: $(ENV) ## Format the code and the protos
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/buf format --write

stubs: $(ENV) ## Generate the Python stubs from protos/
	$(BIN)/python scripts/stubs.py

snapshots: $(ENV) ## Record additions to the public surface, and rewrite docs/settings.md
	$(BIN)/python -m scripts.surface

bench: $(ENV) ## Measure speed beside the peers; DATA=folder of the public data, ARGS=names
	$(BIN)/python -m benchmarks speed --data "$(DATA)" $(ARGS)

bench-quality: $(ENV) ## Measure accuracy on the public data; DATA=folder
	$(BIN)/python -m benchmarks quality --data "$(DATA)"

$(ENV): pyproject.toml uv.lock | $(UV)
	$(UV) sync --locked --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
	@touch $@

.tools/uv/bin/uv:
	$(PYTHON) scripts/bootstrap.py
