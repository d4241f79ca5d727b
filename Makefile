PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lab install

demo: install
	@$(BIN)/course demo

test: install
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadgroup

lab: install
	$(BIN)/course lab

install: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else \
		"Python 3.11 or newer is needed; name one with, say, make PYTHON=python3.12")'
	@echo "Installing into .venv; the first time, this takes a few minutes"
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --disable-pip-version-check --no-compile -r requirements.txt -e .
	@# pip would compile on one core, and the packages' own tests too. A few files are not for this Python.
	@$(BIN)/python -m compileall -qq -j 0 -x '/tests/' .venv/lib || true
	@touch $@
