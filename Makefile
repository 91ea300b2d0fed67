PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: demo test lab

demo: $(READY)
	$(BIN)/s2h demo -o out/demo.png

test: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/pytest -q
	$(BIN)/pytest -q --nbval --nbval-current-env notebooks

lab: $(READY)
	$(BIN)/jupyter lab notebooks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@
