PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= python$(PYTHON_VERSION)
BIN := .venv/bin
READY := .venv/.ready
DEMO := runs/demo
MEMBERS := $(addprefix $(DEMO)/,seed_1 seed_2 seed_3 cloze)

CHECK_VERSION := -c 'import sys; sys.exit(not sys.version.startswith("$(PYTHON_VERSION)."))' 2>/dev/null
# uv hard-links packages from its cache, so further environments take little disk space.
INSTALL := $(BIN)/uv pip install --python .venv --quiet --system-certs --compile-bytecode

.PHONY: setup lint test demo bench gpu-check default-model check-install

setup: $(READY)

$(READY): pyproject.toml .python-version build_support/bundled-wheels.txt
	@$(BIN)/python $(CHECK_VERSION) || $(PYTHON) $(CHECK_VERSION) || { \
	  echo "error: Python $(PYTHON_VERSION) is required, and '$(PYTHON)' is missing or another version." \
	    "Install it with 'uv python install $(PYTHON_VERSION)' or 'pyenv install $(PYTHON_VERSION)'," \
	    "or from python.org; or run 'make PYTHON=/path/to/python$(PYTHON_VERSION)'." >&2; exit 1; }
	$(BIN)/python $(CHECK_VERSION) || $(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --upgrade uv
	$(INSTALL) --reinstall-package iest-plugin --editable '.[dev]'
	touch $@

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -q --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

demo: $(READY)
	for seed in 1 2 3; do \
	  $(BIN)/allennlp train training_configs/demo.jsonnet -f -s $(DEMO)/seed_$$seed \
	    -o "{random_seed: $$seed, numpy_seed: $$seed, pytorch_seed: $$seed}" > /dev/null || exit; \
	done
	$(BIN)/allennlp train training_configs/demo_cloze.jsonnet -f -s $(DEMO)/cloze > /dev/null
	$(BIN)/allennlp ensemble $(MEMBERS:=/model.tar.gz) --select fixtures/iest/trial.csv -o $(DEMO)/model.tar.gz
	$(BIN)/allennlp evaluate $(DEMO)/model.tar.gz fixtures/iest/test.csv
	$(BIN)/allennlp label fixtures/tweets.jsonl -m $(DEMO)/model.tar.gz --format table
	$(BIN)/allennlp report $(DEMO)/model.tar.gz fixtures/iest/test.csv -o $(DEMO)/report.html

# OpenVINO declares numpy<2.6, so it cannot be resolved as part of the extra.
.venv/.bench: $(READY)
	$(INSTALL) --requirements pyproject.toml --extra bench
	$(INSTALL) --no-deps openvino
	touch $@

# make bench ARGS='--row predict --tweets my_tweets.csv'
bench: .venv/.bench
	$(BIN)/python -m benchmarks.run $(ARGS)

gpu-check: $(READY)
	$(BIN)/python -m benchmarks.gpu_check $(ARGS)

default-model: $(READY)
	bash recipes/default_model/build.sh

# make check-install ARGS=git
check-install: $(READY)
	tests/check_install.sh $(ARGS)
