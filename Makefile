PYTHON ?= python3
TEST_PROCESSES ?= 2
BIN := .venv/bin
BASE := .venv/.base-installed
INSTALLED := .venv/.installed
UV_INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt
LLAMA_SERVER := .venv/llama/bin/llama-server
CONDA ?= $(shell command -v micromamba || command -v mamba || command -v conda)

# Without stored bytecode, each Ray process compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install llama-server test lint demo pins platforms

install: $(INSTALLED)

# On another Python, pip would try to compile the pins, and fail much later.
$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 14))' \
		|| { echo "This needs Python 3.11 to 3.14. Name one, as in: make demo PYTHON=python3.13" >&2; exit 2; }
	$(PYTHON) -m venv .venv

# pip installs torch, because it honours a mirror or a build that the machine is set up for. uv is quicker at the rest.
$(BASE): pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt torch uv
	$(UV_INSTALL) --editable .
	touch $@

$(INSTALLED): $(BASE)
	$(UV_INSTALL) --editable ".[dev]"
	touch $@

# A real server for the tests of --endpoint. The empty variable keeps to a build for the CPU.
llama-server: $(LLAMA_SERVER)
$(LLAMA_SERVER): | $(INSTALLED)
ifeq ($(CONDA),)
	@echo "With no micromamba, mamba or conda, the test against llama.cpp needs a llama-server on the PATH."
else
	CONDA_OVERRIDE_CUDA= $(CONDA) create --quiet --yes --prefix $(CURDIR)/.venv/llama \
		--override-channels --channel conda-forge llama.cpp=9222
endif

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

# Two processes with a thread each are far quicker than one with two. Each may hold 6 GiB of models.
test: lint llama-server
	OMP_NUM_THREADS=1 OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest -n $(TEST_PROCESSES) --dist loadgroup --no-loadscope-reorder

demo: $(BASE)
	$(BIN)/speakeasy generate --words "harbour,borrow,generous,give up" --out outputs/demo
	@$(BIN)/python -c 'from speakeasy_batch import read_bank; \
		rows = read_bank("outputs/demo").sort("word", "position").select("word", "sentence").collect(); \
		print(*(f"{word:10}{sentence}" for word, sentence in rows.iter_rows()), sep="\n")'

pins:
	$(BIN)/python tools/write_pins.py

platforms: $(BASE)
	$(BIN)/python tools/check_platforms.py
