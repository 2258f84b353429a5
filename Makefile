PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
C_SOURCES := $(shell find firmware/lib protocol -name '*.c')
C_HEADERS := $(shell find firmware/lib protocol -name '*.h')
C_INCLUDES := -Ifirmware/lib -Iprotocol
C_WARNINGS := -Wall -Wextra -Wpedantic -Wconversion -Wdouble-promotion -Wshadow -Wvla -Wstrict-prototypes -Werror

.PHONY: help test test-install bench lint lint-c dev packages lock

help: ## List the targets
	@awk -F':.*## ' '/^[a-z-]+:.*## /{printf "  make %-13s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

test: lint ## Set up, then run the linters, the type checker and the tests
	OMP_WAIT_POLICY=passive $(BIN)/pytest -n 2 --dist loadfile

test-install: $(BIN)/uv ## Install a wheel and a git URL outside the checkout and try them, with each of PYTHONS
	.ci/install $(or $(PYTHONS),$(PYTHON))

bench: dev ## Time the looks beside their peers, on the real frames in ../shared or $SKERRY_SHARED
	$(BIN)/python -m tests.bench.bench_vision

lint: dev lint-c
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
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
	@.ci/packages gcc libc6-dev $(if $(filter /usr/bin/% /bin/%,$(shell command -v $(PYTHON) || echo /usr/bin/)),python3-venv python3-dev)
	$(PYTHON) -m venv $(VENV)

$(VENV)/.skerry: pyproject.toml requirements.lock $(C_SOURCES) $(C_HEADERS) | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint requirements.lock --editable .
	touch $@

$(VENV)/.dev: requirements.lock | $(BIN)/pip
	$(BIN)/pip install --quiet --no-deps --requirement requirements.lock
	touch $@
