# Each target makes the virtual environment that it needs.
PYTHON ?= python3
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo docs test

demo: .venv-demo/installed
	.venv-demo/$(BIN)/featpick select examples/breast_cancer.csv --target diagnosis

# The worked examples are run anew, and any warning fails the build.
docs: .venv-docs/installed
	rm -rf docs/_build docs/reference
	.venv-docs/$(BIN)/sphinx-build --quiet --fail-on-warning docs docs/_build
	@echo "Open docs/_build/index.html"

test: .venv/installed
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	.venv/$(BIN)/mypy
	.venv/$(BIN)/lint-imports
	.venv/$(BIN)/pytest -q --numprocesses 2 --dist loadfile

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv-docs/installed: pyproject.toml
	$(PYTHON) -m venv .venv-docs
	.venv-docs/$(BIN)/python -m pip install --quiet --editable ".[docs]"
	touch $@

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
