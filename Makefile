PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
TRAINING := tests/test_training.py tests/test_clothnet.py

.PHONY: demo test lint unit library training chapters lab

demo: $(READY)
	$(BIN)/s2h demo -o out/demo.png

test: lint library chapters training  # `library` takes about as long as the rest, for `make -j2`

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

unit: library training

library: $(READY)
	$(BIN)/pytest -q $(addprefix --ignore=,$(TRAINING))

training: $(READY)
	$(BIN)/pytest -q $(TRAINING)

chapters: $(READY)
	$(BIN)/pytest -q --nbval --nbval-current-env notebooks

lab: $(READY)
	$(BIN)/jupyter lab notebooks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@
