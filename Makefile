PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: install demo test lint docs

install: $(VENV)/installed

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --editable ".[dev,onnx]"
	touch $@

demo: install
	$(BIN)/reid demo --out runs/demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist worksteal

docs: install
	$(BIN)/python scripts/generate_docs.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python scripts/generate_docs.py --check
