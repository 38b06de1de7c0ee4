PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
PIP = $(BIN)/python -m pip install --quiet --disable-pip-version-check
# The build's tools stay in the environment, so that only a changed kernel is compiled again, and offline.
BUILD_TOOLS = $(shell $(PYTHON) -c 'import shlex, tomllib; \
	print(shlex.join(tomllib.load(open("pyproject.toml", "rb"))["build-system"]["requires"]))')
# The workers already use every core, so threads in BLAS would only compete with them. Bytecode must be
# cached, or each of the many processes that the tests start would compile ngstore again.
PYTEST = OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= \
	$(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
DEMO = NGSTORE_DB=$(VENV)/demo.db $(BIN)/ngstore
# The store of `make serve` holds people's labels, so nothing here deletes it and it is not in $(VENV).
SERVED ?= example.db
EMBEDDINGS = plugins/ngstore-embeddings
PLUGINS = $(filter-out $(EMBEDDINGS)/%,$(wildcard plugins/*/pyproject.toml))
# How pip is to install PyTorch. Its plain build for Linux brings several GB of CUDA.
TORCH ?= torch==2.13.0
CHECKED = build/checked/package
BOUNDS_TESTS ?= tests/kernels tests/ngrams tests/classifiers tests/prediction/test_model_files.py \
	-m "not slow or fuzz" -k "not postgres"

.PHONY: kernels checked-kernels demo serve test test-all test-bounds test-long test-embeddings lint lint-embeddings \
	benchmark targets

demo: kernels
	rm -f $(VENV)/demo.db
	$(DEMO) train examples/support/train.jsonl
	$(DEMO) classify --text "I was charged twice this month" --text "Kargom hâlâ gelmedi" --text "无法登录我的账户"
	$(DEMO) train examples/support/new.csv
	$(DEMO) explain --text "Please delete my personal data" --top 4
	$(DEMO) evaluate examples/support/test.jsonl
	$(DEMO) sql "select category, count, documents from category_profiles where unit = 'word' and ngram = 'my' order by count desc"

serve: $(VENV)/installed-for-serving kernels | $(SERVED)
	$(BIN)/ngstore serve --db $(SERVED) $(OPTIONS)

# It gets its name last, so that an interrupted start leaves no half-filled store to be served.
$(SERVED): | kernels
	$(BIN)/ngstore train examples/support/train.jsonl --db $@.new.db
	$(BIN)/ngstore inbox add examples/support/test.jsonl --db $@.new.db
	mv $@.new.db $@

test: $(VENV)/installed-for-tests kernels
	$(PYTEST) tests plugins -m "not slow"

test-all: $(VENV)/installed-for-tests kernels
	$(PYTEST) tests plugins

# The checked build is a copy of the package, which these variables put ahead of the checkout.
test-bounds: checked-kernels
	NGSTORE_BOUNDS_CHECKS=1 PYTHONPATH=$(CURDIR)/$(CHECKED) PYTHONSAFEPATH=1 \
		$(PYTEST) -W error::pytest.PytestUnraisableExceptionWarning $(BOUNDS_TESTS)

test-long: $(VENV)/installed-for-tests kernels
	NGSTORE_TEST_LONG=1 $(PYTEST) tests -k state_machine

test-embeddings: $(VENV)/embeddings/installed kernels
	$(VENV)/embeddings/bin/pytest $(EMBEDDINGS)

lint-embeddings: $(VENV)/embeddings/installed
	MYPYPATH=. $(VENV)/embeddings/bin/mypy --config-file $(EMBEDDINGS)/pyproject.toml --follow-imports silent $(EMBEDDINGS)/ngstore_embeddings

lint: $(VENV)/installed-for-tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: kernels $(VENV)/peers/installed
	$(BIN)/python benchmarks/side_by_side.py $(CORPORA) --peers-python $(VENV)/peers/bin/python $(OPTIONS)

targets: $(VENV)/installed-for-tests kernels $(VENV)/peers/installed
	$(BIN)/python benchmarks/targets.py $(CORPORA) --peers-python $(VENV)/peers/bin/python $(OPTIONS)

kernels: $(VENV)/installed
	$(BIN)/python setup.py --quiet build_ext --inplace

checked-kernels: $(VENV)/installed-for-tests
	NGSTORE_BOUNDS_CHECKS=1 $(BIN)/python setup.py --quiet build --build-lib $(CHECKED)

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(PIP) $(BUILD_TOOLS)
	$(PIP) --no-build-isolation --editable .
	touch $@

$(VENV)/installed-for-serving: $(VENV)/installed
	$(PIP) --no-build-isolation --editable ".[serve]"
	touch $@

$(VENV)/installed-for-tests: $(VENV)/installed $(PLUGINS)
	$(PIP) --no-build-isolation --editable ".[test,lint]" $(foreach project,$(PLUGINS),--editable $(dir $(project)))
	touch $@

$(VENV)/embeddings/has-torch:
	$(PYTHON) -m venv $(VENV)/embeddings
	$(VENV)/embeddings/bin/python -m pip install --quiet $(TORCH)
	touch $@

$(VENV)/embeddings/installed: $(VENV)/embeddings/has-torch pyproject.toml $(EMBEDDINGS)/pyproject.toml
	$(VENV)/embeddings/bin/python -m pip install --quiet --editable . --editable $(EMBEDDINGS) mypy pytest
	touch $@

$(VENV)/peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(VENV)/peers
	$(VENV)/peers/bin/python -m pip install --quiet --requirement $<
	touch $@
