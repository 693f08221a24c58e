PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
ENGLISH := .venv/.en_core_web_sm
SEAWEEDFS := .venv/seaweedfs

# The versions of Databricks Runtime 15.4 (Spark 3.5) and 17.3 (Spark 4.0).
PYTHON_spark35 := 3.11
PACKAGES_spark35 := "pyspark==3.5.*" "delta-spark==3.3.*" numpy==1.23.5 pandas==1.5.3 pyarrow==14.0.1 scipy==1.11.1
PYTHON_spark40 := 3.12
PACKAGES_spark40 := "pyspark==4.0.*" "delta-spark==4.0.*" numpy==2.1.3 pandas==2.2.3 pyarrow==19.0.1 scipy==1.15.1
TESTS_WITHOUT_EXTRAS := tests/unit tests/integration/attributes tests/contract/test_attribute_types.py \
	$(addprefix --ignore=tests/unit/,comparisons keyphrases tagger/test_training.py)
# conda-forge's Java lacks the certificate authorities that this machine's Java was given, such as a proxy's.
TRUST_STORE = $(realpath $(dir $(realpath $(shell command -v java)))../lib/security/cacerts)

.PHONY: demo test test-end-to-end test-cluster test-spark35 test-spark40 test-s3 lint setup

demo: $(INSTALLED)
	$(BIN)/latexspark demo

test: $(ENGLISH)
	$(BIN)/pytest -m "not end_to_end"

# Whole runs, one after another, against Delta catalogs: writing back, crashes, and nightly edits.
test-end-to-end: $(ENGLISH)
	$(BIN)/pytest -m end_to_end

# A standalone cluster and a Spark Connect server, on loopback.
test-cluster: $(INSTALLED)
	$(BIN)/pytest tests/end_to_end/cluster

# Both need micromamba, which installs their Python and Java 17.
test-spark35 test-spark40: test-%: .venv-%/.installed
	JAVA_HOME="$(CURDIR)/.venv-$*/lib/jvm" .venv-$*/bin/pytest $(TESTS_WITHOUT_EXTRAS)
	JAVA_HOME="$(CURDIR)/.venv-$*/lib/jvm" .venv-$*/bin/pytest -m compatibility $$(grep -rl --include='test_*.py' mark.compatibility tests)

# Needs micromamba for the S3 server, and fetches Hadoop's S3 connector (650 MB) from Maven Central.
test-s3: $(INSTALLED) $(SEAWEEDFS)
	PATH="$(abspath $(SEAWEEDFS))/bin:$$PATH" $(BIN)/pytest tests/end_to_end/s3

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(ENGLISH)

$(INSTALLED): pyproject.toml
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[spark,keyphrases,comparisons,transformers,dev]" "pyspark[connect]"
	touch $@

# The package is installed after the cluster's libraries and without constraints, as on a cluster.
# The `diff` fails if pip changed the version of any of them.
.venv-%/.installed: pyproject.toml
	rm -rf $(@D)
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" -c conda-forge python=$(PYTHON_$*) openjdk=17 pip
	$(if $(TRUST_STORE),ln -sf "$(TRUST_STORE)" $(@D)/lib/jvm/lib/security/cacerts)
	$(@D)/bin/pip install --quiet $(PACKAGES_$*)
	$(@D)/bin/pip list --format=freeze >$(@D)/cluster.txt
	$(@D)/bin/pip install --quiet --no-compile --editable .
	$(@D)/bin/pip list --format=freeze | grep -Fxf $(@D)/cluster.txt | diff $(@D)/cluster.txt -
	$(@D)/bin/pip install --quiet --constraint $(@D)/cluster.txt hypothesis pytest
	touch $@

$(SEAWEEDFS): | $(INSTALLED)
	micromamba create --yes --quiet --prefix "$(abspath $@)" -c conda-forge seaweedfs=4.18

# spaCy's English pipeline: conda-forge's build where there is micromamba, else spaCy's own download.
$(ENGLISH): | $(INSTALLED)
ifeq ($(shell command -v micromamba),)
	$(BIN)/python -m spacy download en_core_web_sm
else
	micromamba create --yes --quiet --no-deps --prefix "$(CURDIR)/$@.conda" -c conda-forge spacy-model-en_core_web_sm=3.8
	find $@.conda -name 'en_core_web_sm*' -prune -exec cp -R {} .venv/lib/python3*/site-packages ';'
	rm -r $@.conda
endif
	touch $@
