BUDGET ?= paper
SEEDS ?= 1
DATA ?= data
ARGS ?=
PYTHON ?= $(or $(shell command -v python$$(cat .python-version)),python3)

BIN := .venv/bin
TABLES := table1 table2 table3 table4 table5 table6 table7 table8 crosslevel
EXTRA_TABLES := crosslevel_imagenette allcnn_cross rivals rivals_resnet20
# `value` and the quotes keep a $, a space or a quote in these from being read as code.
SETTINGS = budget=$(BUDGET) seeds=$(SEEDS) 'data_dir=$(subst ','\'',$(value DATA))' $(value ARGS)
unexport ARGS DATA

.PHONY: demo test lint bench tensorboard figure2 tables report cost all $(TABLES) $(EXTRA_TABLES)
.NOTPARALLEL:

demo: .venv/demo
	@exec $(BIN)/shufflenode table table7 dataset=mnist_sample budget=demo $(value ARGS)

$(TABLES) $(EXTRA_TABLES): .venv/demo
	@exec $(BIN)/shufflenode table $@ $(SETTINGS)

figure2: .venv/demo
	@exec $(BIN)/shufflenode figure2 $(SETTINGS)

cost: .venv/demo
	@exec $(BIN)/shufflenode status all $(SETTINGS)

all: cost $(filter-out crosslevel,$(TABLES)) figure2 crosslevel

tables report: .venv/demo
	@exec $(BIN)/shufflenode $@ $(value ARGS)

tensorboard: .venv/demo
	$(BIN)/tensorboard --logdir runs $(value ARGS)

bench: .venv/demo
	$(BIN)/python -m scripts.bench 'data_dir=$(subst ','\'',$(value DATA))' $(value ARGS)

test: .venv/dev
	$(BIN)/pytest -q -n 2 --dist loadfile $(value ARGS)

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# Each file marks that the extra of its name is installed.
.venv/demo .venv/dev: pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[$(@F)]'
	touch $@ .venv/demo
