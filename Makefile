PYTHON ?= python3
SUITE ?= suites/quickstart.yaml
ROUNDS ?= 20
BIN := .venv/bin
PIP = $(BIN)/pip install --quiet --constraint constraints.txt --editable
# pip leaves out the source of an editable install.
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

.venv/has-base: $(PINS) | $(BIN)/pip
	$(PIP) .
	$(COMPILE)
	@touch $@

.venv/has-fleet: $(PINS) | $(BIN)/pip
	$(PIP) '.[fleet,dashboard]'
	$(COMPILE)
	@touch .venv/has-base $@

.venv/has-all: $(PINS) | $(BIN)/pip
	$(PIP) '.[fleet,gpu,embeddings,llm,privacy,fluency,dashboard,wandb,peers,dev]'
	$(COMPILE)
	@touch .venv/has-base .venv/has-fleet $@

.venv/has-bench: .venv/has-all
	$(PIP) '.[bench]'
	@touch $@
