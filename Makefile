PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed

# Without stored bytecode, each Ray process compiles its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install test lint demo pins

install: $(INSTALLED)

# pip installs torch, because it honours a mirror or a build that the machine is set up for. uv is quicker at the rest.
$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --no-compile --constraint constraints.txt torch uv
	$(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint constraints.txt --editable ".[dev]"
	touch $@

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy

test: lint
	$(BIN)/pytest

demo: $(INSTALLED)
	$(BIN)/speakeasy generate --words "harbour,borrow,generous,give up" --out outputs/demo
	@$(BIN)/python -c 'from speakeasy_batch import read_bank; \
		rows = read_bank("outputs/demo").sort("word", "position").select("word", "sentence").collect(); \
		print(*(f"{word:10}{sentence}" for word, sentence in rows.iter_rows()), sep="\n")'

pins:
	$(BIN)/python tools/write_pins.py
