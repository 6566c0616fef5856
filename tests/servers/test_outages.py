"""Kills, a restarted S3 server and a full disk. Each ends in the bytes of an undisturbed run."""

import hashlib
import os
import random
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import cycle, islice

import boto3
import psutil
import pytest

import crawlsift
from corpus import run
from crawlsift.errors import TransientError
from crawlsift.stages.dedup.write import Write
from faults import OVERRIDES, command, input_files, reading, sabotaged
from processes import eventually
from seaweed import Seaweed

pytestmark = pytest.mark.servers

KILLS = 50


@pytest.fixture
def inputs(web):
    web.files = input_files(rows=100)
    return [f"{web.url}/{name}" for name in web.files]


@pytest.fixture
def undisturbed(inputs, tmp_path):
    return run(inputs, tmp_path / "undisturbed", overrides=OVERRIDES).version.manifest


def place_of(key):
    """A stage, the run's own files, a release's files, or one of the writes that publish it."""
    top, stage, *_, name = key.split("/")
    if top == "work":
        return stage
    return name if name in ("README.md", "manifest.json", "current.json") else top


def keys_in(store):
    files = (path for path in store.rglob("[!.]*") if path.is_file())
    return sorted(str(path.relative_to(store)) for path in files)


def set_traps(folder, keys, number, chance):
    """Dealt out among the places, so that a stage of few files is not missed."""
    places = defaultdict(list)
    for key in chance.sample(keys, len(keys)):
        places[place_of(key)].append(key)
    dealt = (own.pop() for own in cycle(places.values()) if own)
    for turn, key in enumerate(islice(dealt, number)):
        victim = chance.choice(["writer"] * 2 + ["run"])
        # Each place's first kill comes at once, since a later one may come too late.
        seconds = chance.uniform(0, 0.01) if turn >= len(places) else 0
        trap = folder / "traps" / hashlib.sha256(key.encode()).hexdigest()
        trap.write_text(f"{victim} {seconds}")


def alive_in(group):
    for process in psutil.process_iter():
        with suppress(ProcessLookupError, psutil.NoSuchProcess):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                yield process


@pytest.fixture
def forked_runs(inputs, tmp_path):
    """After one undisturbed run into `store`, a call that makes another: its id and exit status."""
    for folder in ("scratch", "traps", "small"):
        (tmp_path / folder).mkdir()
    environment = os.environ | sabotaged(tmp_path) | {"TMPDIR": str(tmp_path / "scratch")}
    python, _, _, *arguments = command(inputs, tmp_path / "store")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([python, "-m", "forked_runs", *arguments], env=environment, **pipes) as p:
        assert p.stdout.readline() == "Ready.\n"

        def run_with(options):
            print(options, file=p.stdin, flush=True)
            return map(int, p.stdout.readline().split())

        yield run_with


def test_fifty_kills_change_nothing_and_leave_nothing_behind(forked_runs, tmp_path):
    chance, store, scratch = random.Random(6), tmp_path / "store", tmp_path / "scratch"
    runs, kills = [], {}

    def ends_well(workers):
        pid, status = forked_runs(f"--workers={workers}")
        runs.append(pid)
        if status not in (0, -signal.SIGKILL):  # Chance may pick one task three times.
            assert "workers died" in (tmp_path / "log").read_text()
        return status == 0

    undisturbed, keys = crawlsift.open_release(store).version.manifest, keys_in(store)
    while len(kills) < KILLS:
        shutil.rmtree(store)
        set_traps(tmp_path, keys, KILLS + 8 - len(kills), chance)
        with reading(store) as seen:
            while not ends_well(chance.choice([1, 2])):
                pass
        kills = dict(map(str.split, (tmp_path / "kills").read_text().splitlines()))
        assert seen == {undisturbed}
        assert len(crawlsift.list_releases(store)) == 1

    assert set(map(place_of, kills.values())) == set(map(place_of, keys))
    assert 10 <= len(kills.keys() & map(str, runs)) <= len(kills) - 5, "too few of runs, or workers"
    eventually(lambda: not [process for group in runs for process in alive_in(group)], 20)
    assert list(scratch.rglob("input")) == []
    crawlsift.collect_garbage(store, remove=True, idle_days=0)
    assert list(store.rglob("*.draft")) == []


def test_two_whole_runs_at_once_make_one_version(inputs, undisturbed, seaweed_bucket):
    program = command(inputs, seaweed_bucket, "--workers=1")
    with reading(seaweed_bucket) as seen, ThreadPoolExecutor() as pool:
        assert list(pool.map(subprocess.call, [program, program])) == [0, 0]
    assert seen == {undisturbed}
    assert len(crawlsift.list_releases(seaweed_bucket)) == 1


def test_the_s3_server_is_killed_and_started_again(inputs, undisturbed, tmp_path, monkeypatch):
    server, store, honest = Seaweed(tmp_path), "s3://store", Write.work
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.endpoint)

    with ExitStack() as first_life:
        first_life.enter_context(server.running())
        boto3.Session().client("s3").create_bucket(Bucket="store")

        def interrupted(shard, space):
            honest(shard, space)
            first_life.close()

        with reading(store) as seen:
            with monkeypatch.context() as patch:
                patch.setattr(Write, "work", interrupted)
                with pytest.raises(TransientError, match="Cannot write s3://store/work/write"):
                    run(inputs, store, overrides=OVERRIDES)
            first_life.enter_context(server.running())
            release = run(inputs, store, overrides=OVERRIDES)
        assert release.verify() == []
    assert seen == {undisturbed}


@pytest.fixture
def small_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if os.geteuid() or subprocess.call(["mount", "-t", "tmpfs", "-o", "size=4k", "tmpfs", disk]):
        pytest.skip("mounting a tmpfs is not allowed")
    yield disk
    subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_disk_that_is_full_at_every_step(inputs, undisturbed, small_disk, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(small_disk))
    store, failures = small_disk / "store", []
    with reading(store) as seen:
        for kilobytes in (8 + step * step // 4 * 4 for step in range(100)):
            subprocess.run(["mount", "-o", f"remount,size={kilobytes}k", small_disk], check=True)
            try:
                run(inputs, store, overrides=OVERRIDES)
                break
            except TransientError as error:
                failures.append(str(error))
            assert crawlsift.list_releases(store) == []
            assert [*small_disk.rglob("*.draft"), *small_disk.rglob("input")] == []
    assert seen == {undisturbed}
    assert all("No space left on device" in failure for failure in failures)
    for place in ("download", "work/runs", "work/write", "releases/main"):
        assert any(place in failure for failure in failures), place
