PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
C_SOURCES := $(shell find firmware/lib protocol -name '*.c')
C_HEADERS := $(shell find firmware/lib protocol -name '*.h')
C_INCLUDES := -Ifirmware/lib -Iprotocol
C_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wdouble-promotion -Wshadow -Wvla -Wstrict-prototypes -Werror
# The last NumPy for Python 3.10 has looser types.
OLD_NUMPY_TYPES := $(addprefix --disable-error-code=,assignment no-any-return type-arg unused-ignore)
REAL_DATA := $(wildcard $(or $(SKERRY_SHARED),../shared)/data)
PEER_BENCHES := tracker tracker_identity planner camera footage
REAL_PEER_BENCHES := tracker_mot17 tracker_autoferry vision commands
BENCH_INPUT_tracker_mot17 := $(REAL_DATA)/tracks/mot17
BENCH_INPUT_tracker_autoferry := $(REAL_DATA)/tracks/autoferry

# Benchmarks must not share the processor, nor two pips the environment.
.NOTPARALLEL:
.PHONY: help test test-docs test-install bench lint lint-c dev packages lock

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## /{printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: lint ## Set up, then run the linters, the type checker and the tests
	OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist loadfile

test-docs: dev firmware ## Run the manual's examples, with the slow ones that make test leaves out
	$(BIN)/pytest -m '' tests/docs

test-install: $(BIN)/uv ## Install a wheel and a git URL outside the checkout and try them, with each of PYTHONS
	.ci/install $(or $(PYTHONS),$(PYTHON))

bench: $(addprefix bench-,$(PEER_BENCHES) $(if $(REAL_DATA),$(REAL_PEER_BENCHES))) ## Print every ratio beside its peer; bench-NAME runs one of tests/bench
	@$(if $(REAL_DATA),,echo "Left out: $(REAL_PEER_BENCHES). Set SKERRY_SHARED to the folder that holds data/ and models/.")

bench-%: dev
	@printf '\n== %s\n' $*
	@$(BIN)/python -m tests.bench.bench_$* $(BENCH_INPUT_$*)

lint: dev lint-c
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(if $(wildcard $(BIN)/python3.10),$(OLD_NUMPY_TYPES))
	$(BIN)/lint-imports

lint-c: dev
	$(CC) -std=c11 -fsyntax-only $(C_WARNINGS) $(C_INCLUDES) $(C_SOURCES)
	cppcheck --quiet --std=c11 --enable=warning,style,performance,portability --error-exitcode=1 \
	    --inline-suppr $(C_INCLUDES) $(C_SOURCES)

-include protocol/*.mk firmware/*.mk hil/*.mk recipes/*.mk

dev: packages $(VENV)/.dev $(VENV)/.skerry

packages:
	@.ci/packages $(shell cat apt-packages.txt)

lock: $(BIN)/uv ## Resolve requirements.lock again after a change to the dependencies
	$(BIN)/uv pip compile --quiet --universal --python-version 3.10 --all-extras --no-header --no-annotate \
	    --no-emit-package opencv-python pyproject.toml -o requirements.lock

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --quiet uv

$(BIN)/pip:
	@.ci/packages gcc libc6-dev $(if $(filter /usr/bin/% /bin/%,$(shell command -v $(PYTHON) || echo /usr/bin/)),$(addprefix $(notdir $(PYTHON)),-venv -dev))
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 10) and "Skerry needs Python 3.10 or later. Name one with PYTHON=.")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.skerry: pyproject.toml requirements.lock $(C_SOURCES) $(C_HEADERS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

$(VENV)/.dev: requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	touch $@
