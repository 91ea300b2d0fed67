PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: demo test lint unit chapters lab

demo: $(READY)
	$(BIN)/s2h demo -o out/demo.png

test: lint unit chapters

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

unit: $(READY)
	$(BIN)/pytest -q

chapters: $(READY)
	$(BIN)/pytest -q --nbval --nbval-current-env notebooks

lab: $(READY)
	$(BIN)/jupyter lab notebooks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@
