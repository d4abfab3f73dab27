PYTHON ?= python3
PORT ?= 8501
DEVICE ?= cuda
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: run test lint package checkpoints bench gpu-check

run: $(INSTALLED)  ## Serve the app. PORT= chooses the port.
	$(BIN)/lacuna serve --port $(PORT)

test: $(INSTALLED)  ## The tests train tiny models, which gain more from processes than from threads.
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

package: $(INSTALLED)  ## Install a wheel, and from the last commit's git URL, and try both. FROM=wheel tries one.
	$(BIN)/python -m pytest tests/check_package.py -k "$(FROM)"

checkpoints: $(INSTALLED)  ## Train the demo's models again.
	$(BIN)/python -m train.demo

bench: $(INSTALLED)  ## DATA= names the folder of data sets; see docs/benchmarks.md.
	$(BIN)/python -m tests.benchmarks $(if $(DATA),--data "$(DATA)") $(ONLY)

gpu-check: $(INSTALLED)  ## Train every model briefly on DEVICE= and on the CPU, and compare them.
	$(BIN)/python -m tests.benchmarks.devices --device $(DEVICE)

$(INSTALLED): requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Lacuna needs Python 3.11 or newer. Try: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install -r requirements.txt
	$(BIN)/python -m pip install --no-deps -e .
	touch $@
