# Each target first installs what it needs into a virtual environment. Needs Python 3.11 or later.
PYTHON = python3
VENV = .venv
BIN = $(VENV)/bin

.PHONY: demo test lint

demo: $(VENV)/has-package
	$(BIN)/tsactive simulate JapaneseVowels --positive-class 3

test: $(VENV)/has-test-extra
	$(BIN)/python -m pytest

lint: $(VENV)/has-lint-extra
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(VENV)/has-package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/has-%-extra: $(VENV)/has-package
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	@touch $@
