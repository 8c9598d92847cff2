# SemHash and Presidio do not install on a later Python than .python-version's. All else does.
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)
SUITE ?= suites/quickstart.yaml
ROUNDS ?= 20
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --system-certs --python $(BIN)/python --compile-bytecode \
	--constraint constraints.txt --editable
# The source of an editable install is not compiled with the rest.
COMPILE := @$(BIN)/python -m compileall -q services workers shared
# Tests run side by side, so a library's own threads would only get in their way. Many of them
# wait for a lease or a server, so three processes pay even on two cores.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 3
PINS := pyproject.toml constraints.txt

.PHONY: submit install test chaos lint bench local-models fleet fleet-down

# Uses the local fleet if `make fleet` has started one. ARGS go to `assay submit`.
submit: .venv/has-base
	@if [ -f .fleet/env ]; then . .fleet/env; fi; $(BIN)/assay submit "$(SUITE)" $(ARGS)

install: .venv/has-all

# In the folders' order the short unit tests come last, and fill the gaps.
test: .venv/has-all
	$(PYTEST) --dist loadfile --no-loadscope-reorder $(ARGS)

chaos: .venv/has-all
	$(PYTEST) tests/chaos --rounds $(ROUNDS) $(ARGS)

lint: .venv/has-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/has-bench
	$(BIN)/python -m benchmarks $(ARGS)

local-models: .venv/has-all
	$(BIN)/python -m tests.local_models $(ARGS)

fleet: .venv/has-fleet
	@$(BIN)/assay fleet up $(ARGS)

fleet-down: .venv/has-fleet
	@$(BIN)/assay fleet down

$(BIN)/pip:
	$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt uv

.venv/has-base: $(PINS) | $(BIN)/uv
	$(INSTALL) .
	$(COMPILE)
	@touch $@

.venv/has-fleet: $(PINS) | $(BIN)/uv
	$(INSTALL) '.[fleet,dashboard]'
	$(COMPILE)
	@touch .venv/has-base $@

.venv/has-all: $(PINS) | $(BIN)/uv
	$(INSTALL) '.[fleet,gpu,embeddings,llm,privacy,fluency,dashboard,wandb,peers,dev]'
	$(COMPILE)
	@touch .venv/has-base .venv/has-fleet $@

.venv/has-bench: .venv/has-all
	$(INSTALL) '.[bench]'
	@touch $@
