PYTHON ?= python3
BIN := .venv/bin
INSTALL ?= $(BIN)/pip install
comma := ,

# The extra that suits the NVIDIA driver and its cards, if there is a driver.
GPU_EXTRA := $(shell $(PYTHON) -I tuner/eegraph_tune/engines/cuda/probe.py 2>/dev/null)
# Without a GPU the tests still compile the kernels, where NVRTC is to be had.
COMPILER_EXTRA := $(or $(GPU_EXTRA),$(if $(filter Linux,$(shell uname -s)),nvrtc))

.PHONY: demo test lint clean

demo: .venv/.installed
	mkdir -p build
	$(BIN)/eegraph-tune generate kron --scale 17 --random-weights 1 build/graph.bin
	$(BIN)/eegraph-tune recommend build/graph.bin --objective energy --output build/profile.json

# GPU tests run one at a time: processes that share a card slow each other down.
test: .venv/.installed-test
	$(BIN)/pytest -q -n auto --maxprocesses 8 -m "not gpu"
	$(if $(GPU_EXTRA),$(BIN)/pytest -q -m gpu)

lint: .venv/.installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

clean:
	rm -rf .venv build dist

$(BIN)/pip:
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or newer is needed; try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) -q -e ".$(if $(GPU_EXTRA),[$(GPU_EXTRA)])"
	touch $@

.venv/.installed-test: pyproject.toml | $(BIN)/pip
	$(INSTALL) -q -e ".[test,lint$(addprefix $(comma),$(COMPILER_EXTRA))]"
	touch $@ .venv/.installed
