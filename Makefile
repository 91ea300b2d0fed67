PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: demo test lint unit library training chapters lab

demo: $(READY)
	$(BIN)/s2h demo -o out/demo.png

test: library chapters training lint  # longest first, which keeps both jobs of `make -j2` busy

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

unit: library training

library: $(READY)
	$(BIN)/pytest -q --ignore tests/test_training.py

training: $(READY)
	$(BIN)/pytest -q tests/test_training.py

chapters: $(READY)
	$(BIN)/pytest -q --nbval --nbval-current-env notebooks

lab: $(READY)
	$(BIN)/jupyter lab notebooks

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -e ".[dev]"
	touch $@
