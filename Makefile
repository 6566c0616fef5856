PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.peers
READY := .venv/.installed
# Trust the certificates that the system does, as pip and curl would.
UV := $(BIN)/uv --system-certs

.PHONY: demo test up benchmark lock

demo: $(READY)
	@mkdir -p .airflow
	@echo "Running the ingest_crawl DAG on the sample crawl; its log is .airflow/demo.log"
	@{ scripts/airflow db migrate && scripts/airflow dags test ingest_crawl \
		--conf '{"inputs": ["sample"], "store": "store", "name": "demo"}'; \
	} >.airflow/demo.log 2>&1 || { grep -E "Error|Exception" .airflow/demo.log; exit 1; }
	@$(BIN)/crawlsift list store --name demo

test: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2

up: $(READY)
	scripts/airflow up

# DATA is a folder of real pages; docs/benchmarks.md says what it holds.
benchmark: $(READY) $(PEERS)/.installed
	@test -d "$(DATA)/pages" || { echo "Give DATA=folder: see docs/benchmarks.md"; exit 1; }
	$(BIN)/python benchmarks/per_page.py "$(DATA)" \
		"$$($(BIN)/python scripts/fetch_lid.py $(PEERS))" $(PEERS)/bin/python
	$(BIN)/python benchmarks/signatures.py "$(DATA)"
	$(BIN)/python benchmarks/full_size.py "$(DATA)" $(PEERS)

lock:
	$(UV) pip compile pyproject.toml --all-extras --group dev --universal --python-version 3.11 \
		--no-annotate --custom-compile-command "make lock" --quiet --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint requirements.txt uv
	$(UV) pip install --quiet --python .venv --compile-bytecode -r requirements.txt -e .
	touch $@

$(PEERS)/.installed: benchmarks/peers.txt | $(READY)
	$(UV) venv --quiet --allow-existing --python $(BIN)/python $(PEERS)
	$(UV) pip install --quiet --python $(PEERS) -r $<
	touch $@
