PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.peers
READY := .venv/.installed
# Trust the certificates that the system does, as pip and curl would.
UV := $(BIN)/uv --system-certs

BENCHMARKS := $(addprefix benchmark-,per_page chinese extraction classifier full_size \
	signatures dedup_accuracy dedup_speed dedup_scale whole_crawl airflow_overhead explain interfaces \
	mix_scale export_tokens export_formats export_memory loader stream synthesis engines \
	rehearsal rehearsal_files)

.PHONY: demo test fuzz up benchmark $(BENCHMARKS) lock
# Benchmarks that shared the cores would spoil one another's times.
.NOTPARALLEL:

demo: $(READY)
	@mkdir -p .airflow
	@echo "Running the ingest_crawl DAG on the sample crawl; its log is .airflow/demo.log"
	@{ scripts/airflow db migrate && scripts/airflow dags test ingest_crawl \
		--conf '{"inputs": ["sample"], "store": "store", "name": "demo"}'; \
	} >.airflow/demo.log 2>&1 || { grep -E "Error|Exception" .airflow/demo.log; exit 1; }
	@$(BIN)/crawlsift list store --name demo
	@$(BIN)/crawlsift report store --name demo --to .airflow/demo.html

test: $(READY) .venv/.torch
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2

# ARGUMENTS="--seed 7 --examples 5000 -k pages"
fuzz: $(READY) .venv/.torch
	$(BIN)/python tests/fuzz $(ARGUMENTS)

up: $(READY)
	scripts/airflow up

# DATA is a folder of real pages; docs/benchmarks.md says what it holds. Each script has a target
# of its own, which passes SIZES on: make benchmark-dedup_speed DATA=folder SIZES="--documents 5000"
benchmark: $(BENCHMARKS)

$(BENCHMARKS): benchmark-%: $(READY)
	@test -d "$(DATA)/pages" || { echo "Give DATA=folder: see docs/benchmarks.md"; exit 1; }
	PYTHONPATH=. $(BIN)/python benchmarks/$*.py $(INPUT) $(ARGUMENTS) $(SIZES)

INPUT = "$(DATA)"
benchmark-synthesis: INPUT =
BESIDE_PEERS := benchmark-chinese benchmark-dedup_speed benchmark-export_tokens
benchmark-per_page $(BESIDE_PEERS): $(PEERS)/.installed
benchmark-extraction benchmark-export_formats benchmark-loader: .venv/.torch
$(BESIDE_PEERS): ARGUMENTS = $(PEERS)/bin/python
benchmark-per_page: ARGUMENTS = "$$($(BIN)/python scripts/fetch_lid.py $(PEERS))" $(PEERS)/bin/python
benchmark-export_formats: ARGUMENTS = "$$($(BIN)/python scripts/make_readers.py $(PEERS)/readers)"
$(addprefix benchmark-,full_size dedup_scale airflow_overhead mix_scale rehearsal): ARGUMENTS = $(PEERS)
benchmark-engines: $(PEERS)/.engines
benchmark-engines: ARGUMENTS = $(PEERS) $(PEERS)/engines

lock:
	$(UV) pip compile pyproject.toml --extra airflow --extra kafka --group dev --universal \
		--python-version 3.11 --no-annotate --custom-compile-command "make lock" \
		--quiet --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(UV) pip install --quiet --python .venv --compile-bytecode -r requirements.txt -e .
	$(BIN)/python -m compileall -q include
	touch $@

# Not in the lock, so that `make demo` need not download it.
.venv/.torch: | $(READY)
	$(BIN)/python -m pip install --quiet torch==2.13.0
	touch $@

$(PEERS)/.installed: benchmarks/peers.txt | $(READY)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(PEERS)
	$(UV) pip install --quiet --python $(PEERS) -r $<
	$(UV) pip install --quiet --python $(PEERS) --no-deps text-dedup==0.4.0
	touch $@

$(PEERS)/.engines: scripts/make_engines.py | $(READY)
	$(BIN)/python $< $(PEERS)/engines
	touch $@
