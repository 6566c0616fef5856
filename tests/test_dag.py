import gzip
import json
import os
import subprocess
from datetime import UTC, datetime
from pathlib import Path

import pytest

import crawlsift
from corpus import jsonl, prose, run
from graded_text import write_sides
from processes import AIRFLOW


@pytest.fixture(scope="module")
def trigger(tmp_path_factory):
    environment = os.environ | {"CRAWLSIFT_AIRFLOW_HOME": str(tmp_path_factory.mktemp("airflow"))}
    subprocess.run([AIRFLOW, "db", "migrate"], env=environment, check=True)

    def trigger(dag, **form):
        arguments = ["dags", "test", dag, "--conf", json.dumps(form, default=str)]
        subprocess.run([AIRFLOW, *arguments], env=environment, check=True)

    return trigger


def test_the_dag_publishes_the_same_sample_release_as_the_command(trigger, tmp_path):
    trigger("ingest_crawl", store=tmp_path / "dag")
    by_command = crawlsift.run("sample", tmp_path / "command", workers=1)
    assert crawlsift.open_release(tmp_path / "dag").version.manifest == by_command.version.manifest


@pytest.mark.servers
@pytest.mark.parametrize("against", ["release", "inputs"])
def test_the_dag_trains_the_same_model_as_the_command(trigger, tmp_path, against):
    good, poor = write_sides(tmp_path)
    store = tmp_path / "dag"
    if against == "release":
        run(poor, store, recipe="extract")
    crawl = [poor] if against == "inputs" else None
    trigger("train_classifier", good=[good], crawl=crawl, store=store, seed=7)
    assert crawlsift.collect_garbage(store).runs == []
    expected = crawlsift.train_classifier(good, tmp_path / "command", crawl=poor, seed=7, workers=1)
    assert [model.name for model in store.glob("models/*.bin")] == [Path(expected.address).name]


@pytest.mark.servers
def test_an_export_that_cannot_be_made_is_refused_before_the_mix(trigger, tmp_path, capfd):
    (file := tmp_path / "blend.yaml").write_text("sources: main\ntokens: 5k")
    with pytest.raises(subprocess.CalledProcessError):
        trigger("build_training_set", store=tmp_path, mix_file=file, export_format="megatron")
    assert "holds only tokens" in "".join(capfd.readouterr())


@pytest.mark.servers
def test_the_dag_appends_the_news_that_is_new(trigger, tmp_path):
    now, mirror = datetime.now(UTC), tmp_path / "mirror"
    (folder := mirror / f"crawl-data/CC-NEWS/{now:%Y/%m}").mkdir(parents=True)
    (folder / "a.jsonl").write_bytes(jsonl([prose(1), prose(1)]))
    (folder / "warc.paths.gz").write_bytes(gzip.compress(b"a.jsonl"))
    form = {"since": f"{now:%Y-%m}", "recipe": "dedup", "overrides": [f"discover.base={mirror}"]}
    trigger("ingest_news", store=tmp_path / "store", **form)
    release = crawlsift.open_release(tmp_path / "store", "CC-NEWS")
    assert (release.manifest.pages, release.manifest.documents) == (2, 1)
