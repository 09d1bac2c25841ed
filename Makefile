PYTHON ?= python3
BIN := .venv/bin

.PHONY: run install test lint browser

run: install
	$(BIN)/python app.py

install: .venv/installed

test: .venv/dev-installed browser
	$(BIN)/python -m pytest

lint: .venv/dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The tests drive the Chromium on PATH. Without one, root gets the system's package and anyone else Playwright's build.
browser: .venv/dev-installed
	@command -v chromium >/dev/null \
		|| { [ "$$(id -u)" = 0 ] && apt-get update -qq && apt-get install -y -qq chromium; } \
		|| $(BIN)/playwright install chromium

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/dev-installed: pyproject.toml requirements.txt | $(BIN)/python
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@ .venv/installed
