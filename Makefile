# Needs only Python and make. uv is installed into .tools where it is not on PATH, and gets the Python of .python-version.
PYTHON ?= python3
UV := $(or $(shell uv --version >/dev/null 2>&1 && command -v uv),.tools/bin/uv)
BIN := .venv/bin

.PHONY: demo test lint test-slow test-real test-cluster test-wheel bench

demo: .venv/.synced
	$(BIN)/ghost demo

test: .venv/.synced
	$(BIN)/pytest -n 2 --dist loadfile

test-slow: .venv/.synced
	$(BIN)/pytest -n 2 -m slow

test-real: .venv/.synced
	$(BIN)/pytest -n 2 -m real_data

lint: .venv/.synced
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	for system in linux darwin win32; do $(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system || exit; done
	$(BIN)/lint-imports

test-cluster: $(UV)
	$(UV) sync --locked --extra cluster
	.ci/install-servers
	$(BIN)/pytest -m cluster

test-wheel: $(UV)
	UV=$(UV) .ci/check-wheel
	UV=$(UV) UV_RESOLUTION=lowest-direct .ci/check-wheel "ghost-platform @ git+file://$(CURDIR)"

bench: $(UV)
	UV=$(UV) benchmarks/run $(ONLY)

.venv/.synced: pyproject.toml uv.lock .python-version | $(UV)
	$(UV) sync --locked --inexact
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/pip install --quiet uv
