# Needs Python 3.11 or later. Everything Python goes into .venv.
PYTHON ?= python3
BIN := .venv/bin
CONDA ?= micromamba
VERILATOR := .venv/verilator

# The tests' programs, each as PROGRAM:DEBIAN_PACKAGE.
PROGRAMS := g++:g++ iverilog:iverilog verilator:verilator chromium:chromium chromedriver:chromium-driver \
    ghdl:ghdl riscv64-unknown-elf-gcc:gcc-riscv64-unknown-elf
MISSING = $(strip $(foreach pair,$(PROGRAMS),\
    $(if $(shell command -v $(firstword $(subst :, ,$(pair)))),,$(lastword $(subst :, ,$(pair))))))
SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: demo quick test test-verilator lint programs

demo: .venv/installed
	$(BIN)/bnc-hw compile --max-luts 300 -o out

# Tests in these folders mostly train a model and then start a program, or run Amaranth's slow simulator.
SLOW := cli explore faults rtl surface tools
quick: .venv/installed-for-tests
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal --quick $(SLOW:%=--ignore tests/%)

# Each WebAssembly tool compiles itself on its first run. Tests running side by side would do that twice.
test: .venv/installed-for-tests programs
	for tool in yosys nextpnr-ice40 nextpnr-ecp5 nextpnr-himbaechel-gowin; do $(BIN)/yowasp-$$tool --version || exit; done
	$(BIN)/python -m compileall -q bnc_hw sim
	OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist worksteal

# Debian's Verilator only lints: cocotb needs a newer one. conda-forge's takes 1.2 GB, with its compiler.
test-verilator: .venv/installed-for-tests programs | $(VERILATOR)
	PATH="$$PWD/$(VERILATOR)/bin:$$PATH" $(BIN)/pytest -m verilator

$(VERILATOR):
	$(CONDA) create -q -y -p "$$PWD/$@" --override-channels -c conda-forge 'verilator>=5.036'

lint: .venv/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

programs:
	$(if $(MISSING),$(SUDO) apt-get update -qq && $(SUDO) apt-get install -y -qq --no-install-recommends $(MISSING))

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-for-tests: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[test]'
	touch $@ .venv/installed
