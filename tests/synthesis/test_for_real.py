"""A real model behind a real server, and the DAG in a real Airflow."""

import json
import os
import subprocess
from importlib.resources import files

import pytest

import crawlsift
import llama
from corpus import rows_of, run, write_rows
from crawlsift.algorithms.pieces import pieces_of
from crawlsift.errors import CrawlsiftError
from processes import AIRFLOW

pytestmark = pytest.mark.servers

KEY = "sk-very-secret-0123456789"


def test_smollm2_behind_llama_cpp(tmp_path):
    pages = (
        files("crawlsift.sample") / f"pages/{name}.html"
        for name in ("tides", "compost", "bread", "bicycle")
    )
    texts = [crawlsift.extract_text(page.read_bytes()) for page in pages]
    rows = [*(next(pieces_of(text, 400)) for text in texts), "\n".join(texts)]
    run(write_rows(tmp_path / "pages.jsonl", rows), tmp_path / "store")
    settings = {"max_tokens": 150, "temperature": 0, "piece_bytes": 20_000}
    options = {"model": llama.MODEL, "style": "paraphrase", "as_name": "new", "workers": 1}
    options["overrides"] = {"synthesis": settings, "vetting.max_copied": "off"}
    with llama.serving(tmp_path, KEY, context=512) as url:
        with pytest.raises(CrawlsiftError, match="needs a key"):
            crawlsift.synthesize(tmp_path / "store", endpoint=url, **options)
        release = crawlsift.synthesize(tmp_path / "store", endpoint=url, api_key=KEY, **options)
    vetted, kept = release.manifest.stages[0], rows_of(release.documents())
    assert vetted.rejected["prompt_too_long"] == 1
    assert vetted.tallies["answer_tokens"] > 100
    assert {(row["model"], row["language"]) for row in kept} == {(llama.MODEL, "en")}


def test_the_dag_publishes_what_the_command_does_and_keeps_the_key(store, server, tmp_path):
    connection = {"conn_type": "generic", "host": server.url, "password": KEY}
    environment = os.environ | {
        "CRAWLSIFT_AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW_CONN_CRAWLSIFT_LLM": json.dumps(connection),
    }
    form = {"store": str(store), "model": "tiny", "style": "qa", "sample": 20, "concurrency": 2}
    subprocess.run([AIRFLOW, "db", "migrate"], env=environment, check=True)
    command = [AIRFLOW, "dags", "test", "synthesize", "--conf", json.dumps(form)]
    printed = subprocess.run(command, env=environment, check=True, capture_output=True)
    assert [each.headers["Authorization"] for each in server.requests] == [f"Bearer {KEY}"] * 20
    assert server.most_at_once <= 2
    kept = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not [data for data in (*kept, printed.stdout, printed.stderr) if KEY.encode() in data]

    by_dag = crawlsift.open_release(store, "synthetic")
    again = crawlsift.synthesize(**form, endpoint=server.url, as_name="synthetic", workers=1)
    assert (again.version, len(server.requests)) == (by_dag.version, 20)
