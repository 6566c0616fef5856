"""Real signals, to real processes."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import crawlsift
from processes import ROOT, background, eventually
from streaming import ids, pages

pytestmark = pytest.mark.servers

MOMENTS = {
    "while a piece is copied": "1 rename .*/releases/.*/ledger/",
    "between a piece and its version": "2 rename .*/releases/.*/manifest.json",
    "just before the first commit": "1 rename .*/current.json",
    "just after it": "1 remove .*/store/work/runs/",
    "while the index is fetched": "1 rename .*/streams/.*/index-",
    "just before a merge is committed": "2 rename .*/current.json",
    "while old versions are removed": "3 remove .*/releases/",
}
SECONDS = ["0.02", "0.1", "0.2", "0.35", "0.5"]


def test_a_kill_at_any_moment_loses_and_repeats_nothing(topic, tmp_path):
    topic.send(*pages(*range(6)), b"{")
    topic.send(*pages(*range(6, 14)), partition=1)
    store, scratch = tmp_path / "store", tmp_path / "tmp"
    scratch.mkdir()
    paths = os.pathsep.join([str(ROOT / "tests"), os.environ.get("PYTHONPATH", "")])
    killer = [sys.executable, Path(__file__).with_name("killer.py"), topic.address, store]
    own = os.environ | {"PYTHONPATH": paths, "TMPDIR": str(scratch)}
    kills = subprocess.check_output([*killer, *MOMENTS.values(), *SECONDS], env=own, text=True)
    assert kills.splitlines()[: len(MOMENTS) + 1] == [*MOMENTS.values(), SECONDS[0]]

    release = crawlsift.open_release(store)
    assert ids(release) == sorted(map(str, range(14)))
    assert (release.manifest.pages, release.verify()) == (15, [])
    assert list(scratch.glob("crawlsift-*/scratch")) == []
    crawlsift.collect_garbage(store, remove=True)
    assert set(release.store.children(f"releases/{topic.name}")[1]) == release.folders()


def test_the_command_outlasts_its_broker_and_ends_cleanly_when_told(broker, topic, tmp_path):
    store, log = tmp_path / "store", tmp_path / "log"
    options = f"--store={store}", "--recipe=dedup", "--batch-seconds=0.2", "--workers=2"
    command = [sys.executable, "-m", "crawlsift", "stream", topic.address, *options]
    own = os.environ | {"CRAWLSIFT_KAFKA_SOCKET_TIMEOUT_MS": "1000"}
    with background(command, log, env=own, start_new_session=True) as process:
        topic.send(*pages(1))
        eventually(lambda: "version 1: 1 kept of 1" in log.read_text(), 120)
        broker.call("broker_set_down", 1)
        eventually(lambda: "Trying again" in log.read_text(), 60)
        broker.call("broker_set_up", 1)
        topic.send(*pages(2))
        eventually(lambda: "version 2" in log.read_text(), 60)
        os.killpg(process.pid, signal.SIGINT)  # As Ctrl-C does.
        assert process.wait(60) == 0
    assert f"Published {topic.name}, version 2" in log.read_text()
    assert "Traceback" not in log.read_text()
    assert ids(crawlsift.open_release(store)) == ["1", "2"]
