"""What a cluster's worker makes of a task when its machine is not like the driver's."""

import os
import shutil
import subprocess
import sys

import cloudpickle
import pytest

from corpus import prose, run, write_rows
from crawlsift import CrawlsiftError, pipeline
from crawlsift.errors import TransientError
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from crawlsift.runners.engines import errands
from crawlsift.runners.engines.cluster import POLITE_DOWNLOADS, Cluster, require_listening
from crawlsift.runners.engines.errands import Errand, receipt_from
from crawlsift.stages.extract import Extract
from crawlsift.storage.sources import open_store
from processes import free_ports


@pytest.fixture
def project(tmp_path, monkeypatch):
    write_rows(tmp_path / "driver/in.jsonl", [prose(1)])
    (tmp_path / "driver/blocked.txt").write_text("example.org\n")
    monkeypatch.chdir(tmp_path / "driver")
    return tmp_path / "driver"


def planned(address="store", *more):
    store, overrides = open_store(address), {"extract.blocklist.block": "blocked.txt"}
    started = ingest.start(store, ["in.jsonl", *more], load_recipe(overrides=overrides))
    return store, pipeline.plan(store, Extract, [started])


def errand(address="store"):
    store, (task,) = planned(address)
    return Errand.of(store, task, pipeline.first_shard(store, task))


def test_a_worker_borrows_the_drivers_folder_and_keys_for_one_task(project, bucket, monkeypatch):
    sent = errand(bucket)
    monkeypatch.chdir(project.parent)
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "http://127.0.0.1:1")
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    before = dict(os.environ), os.getcwd()  # noqa: PTH109

    assert receipt_from(sent.packed()()).startswith("work/runs/")
    assert (dict(os.environ), os.getcwd()) == before  # noqa: PTH109
    assert os.environ["AWS_SECRET_ACCESS_KEY"] not in repr(sent)


@pytest.mark.parametrize(
    ("difference", "message"),
    [
        (lambda: shutil.rmtree("store"), "does not see the store .*/driver/store. Put the store"),
        (lambda: os.remove("in.jsonl"), "in.jsonl.* lacks it. Put the store, inputs"),  # noqa: PTH107
        (lambda: os.remove("blocked.txt"), "blocked.txt.* lacks it"),  # noqa: PTH107
        (lambda: os.truncate("blocked.txt", 10), "differs from the driver in .*block"),
    ],
)
def test_a_worker_that_lacks_a_file_or_has_another_says_so(project, difference, message):
    function = errand().packed()
    difference()
    with pytest.raises(CrawlsiftError, match=message) as caught:
        receipt_from(function())
    assert not isinstance(caught.value, TransientError)


def test_a_worker_with_other_code_is_refused(project, monkeypatch):
    function = errand().packed()
    monkeypatch.setattr("crawlsift.stages.stage._source_digest", lambda: "edited")
    with pytest.raises(CrawlsiftError, match="differs from the driver in crawlsift's code"):
        receipt_from(function())
    monkeypatch.setattr(errands, "library_version", lambda name: "9.9")
    with pytest.raises(CrawlsiftError, match=r"and the driver 9.9. Install crawlsift==9.9"):
        receipt_from(errand().packed()())


def test_a_worker_without_crawlsift_says_so(project):
    bare = "import pickle, sys, cloudpickle; f = pickle.load(sys.stdin.buffer); "
    bare += "sys.modules['crawlsift'] = None; assert 'numpy' not in sys.modules; print(f())"
    sent = cloudpickle.dumps(errand().packed())
    answer = subprocess.check_output([sys.executable, "-c", bare], input=sent)
    with pytest.raises(CrawlsiftError, match=f"is not ready: .* there, for {sys.executable}"):
        receipt_from(answer)


def test_a_bug_comes_back_with_its_traceback(project, monkeypatch):
    monkeypatch.setattr(Extract, "work", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match=r"(?s)test_errands.py.*ZeroDivisionError"):
        receipt_from(errand().packed()())


def test_a_cluster_does_not_swamp_a_web_server_unless_told_to(project, web, monkeypatch):
    monkeypatch.setattr(Cluster, "__abstractmethods__", frozenset())
    web.files["in.jsonl"], address = (project / "in.jsonl").read_bytes(), f"{web.url}/in.jsonl"
    (store, local), (_, mixed) = planned(), planned("store", address)
    assert Cluster(None).slots(store, "extract", local) == pipeline.MOST_TASKS
    assert Cluster(None).slots(store, "extract", mixed) == POLITE_DOWNLOADS
    assert Cluster(50).slots(store, "extract", mixed) == 50


def test_an_engine_that_cannot_start_is_refused_before_any_work(project, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    monkeypatch.delitem(sys.modules, "crawlsift.runners.engines.ray", raising=False)
    with pytest.raises(CrawlsiftError, match=r"pip install -e '\.\[ray\]'"):
        run("in.jsonl", "store", engine="Ray")
    with pytest.raises(CrawlsiftError, match="Choose from: local, ray, spark"):
        run("in.jsonl", "store", engine="dask")
    assert not (project / "store").exists()


def test_a_cluster_that_is_down_is_named_without_its_token():
    (port,) = free_ports(1)
    with pytest.raises(CrawlsiftError, match=f"Nothing answers at 127.0.0.1:{port}:") as caught:
        require_listening("SPARK_REMOTE", f"sc://127.0.0.1:{port}/;token=secret", 15002)
    assert "secret" not in str(caught.value)
