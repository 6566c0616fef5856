import io
import math
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor, wait

import pyarrow.parquet as pq
import pytest
from tokenizers import Tokenizer, models

import crawlsift
from corpus import make_parts_small, prose, run, write_rows
from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest, mix
from crawlsift.recipe import load_recipe
from crawlsift.recipe.mix import load_mix
from crawlsift.stages import claims
from crawlsift.storage.sources import open_store

MARK = "unmistakable"


@pytest.fixture
def inputs(tmp_path):
    rows = [{"url": f"https://site.org/{at}", "text": prose(at % 90)} for at in range(120)]
    rows.append({"url": "https://gone.org/", "text": f"{MARK} {prose('gone')}"})
    return write_rows(tmp_path / "in.jsonl", rows)


@pytest.fixture
def store(tmp_path):
    return str(tmp_path / "store")


def keys(store):
    return {file.key for top in ("work", "releases") for file in open_store(store).walk(top)}


def holding(store, word):
    opened = open_store(store)

    def content(key):
        data = opened.get(key)
        return str(pq.read_table(io.BytesIO(data)).to_pylist() if key.endswith("parquet") else data)

    return {key for key in keys(store) if word in content(key)}


def test_it_shows_what_it_then_removes(inputs, store):
    run(inputs, store, recipe="extract")
    current, before = run(inputs, store), keys(store)

    shown = crawlsift.collect_garbage(store)
    assert keys(store) == before
    removed = crawlsift.collect_garbage(store, remove=True)

    assert removed == shown
    assert shown.files.keys() > {"main, version 1", "work/extract", "work/runs"}
    assert len(before - keys(store)) == shown.files.total()
    assert not any(key.startswith("work/") and "lock" not in key for key in keys(store))
    assert [each.version for each in crawlsift.list_releases(store)] == [current.version]
    assert current.verify() == []
    assert run(inputs, store).version == current.version
    assert run(inputs, store, recipe="extract").version.number == 3
    with pytest.raises(CrawlsiftError, match="no version 1, only 2, 3"):
        crawlsift.open_release(store, version=1)


def test_text_that_was_taken_down_leaves_for_good(inputs, bucket):
    store = bucket
    run(inputs, store)
    export = crawlsift.export(store, inputs.parent / "export", format="jsonl", workers=1)
    crawlsift.take_down(store, domains="gone.org", workers=1)
    assert holding(store, MARK)
    garbage = crawlsift.collect_garbage(store, remove=True)
    assert (garbage.still_held, garbage.stale_exports) == ([], [export.location])
    assert not holding(store, MARK)
    run(inputs, store)
    assert not holding(store, MARK)


def test_a_version_that_a_release_was_deduplicated_against_stays_until_a_takedown(inputs, tmp_path):
    store = tmp_path / "store"
    run(inputs, store, name="old")
    fresh = write_rows(tmp_path / "fresh.jsonl", [prose("fresh")])
    run(fresh, store, name="new", overrides={"dedup.against": "old"})
    run(fresh, store, name="old")
    assert "old, version 1" not in crawlsift.collect_garbage(store).files
    crawlsift.take_down(store, domains="gone.org", workers=1)
    crawlsift.collect_garbage(store, remove=True)
    assert not holding(store, MARK)


def test_a_run_survives_a_sweep_after_every_step(inputs, tmp_path, monkeypatch):
    make_parts_small(monkeypatch)
    store = open_store(tmp_path / "store")

    def swept(result):
        assert len(crawlsift.collect_garbage(store.address, remove=True).runs) == 1
        return result

    # The same parts, from a run that has ended, are there to be swept or reused.
    run(inputs, store.address, name="earlier")
    done = [swept(ingest.start(store, [str(inputs)], load_recipe("dedup")))]
    for stage in ingest.STAGES.values():
        done = swept(
            [pipeline.work(store, task) for task in swept(pipeline.plan(store, stage, done))]
        )
    release = pipeline.publish(store, done)

    assert release.verify() == []
    assert release.version.manifest == run(inputs, tmp_path / "undisturbed").version.manifest
    assert crawlsift.collect_garbage(store.address).runs == []


def test_a_run_that_fails_is_over_and_one_that_vanishes_is_over_once_idle(inputs, tmp_path):
    store = tmp_path / "store"
    with pytest.raises(CrawlsiftError, match="Validation failed"):
        run(inputs, store, overrides={"validation.max_characters": 5})
    assert crawlsift.collect_garbage(store).runs == []
    ingest.start(open_store(store), [str(inputs)], load_recipe("dedup"))
    assert len(crawlsift.collect_garbage(store).runs) == 1
    crawlsift.collect_garbage(store, remove=True, idle_days=0)
    assert not (store / "work/runs").exists()


@pytest.mark.parametrize("crawl", ["missing.jsonl", "sample"])
def test_a_training_that_fails_is_over(inputs, store, crawl):
    with pytest.raises(CrawlsiftError, match=r"no file or folder|too little text"):
        crawlsift.train_classifier(inputs, store, crawl=crawl, workers=1)
    assert crawlsift.collect_garbage(store).runs == []


def test_a_mix_that_has_only_started_keeps_its_tokenizer(inputs, store, tmp_path):
    Tokenizer(models.WordLevel({"<end>": 0}, "<end>")).save(str(tmp_path / "words.json"))
    settings = "sources: main\ntokens: 100\ntokenizer: words.json\nend_of_text: <end>"
    (tmp_path / "blend.yaml").write_text(settings)
    mix.start(run(inputs, store).store, load_mix(tmp_path / "blend.yaml"))
    crawlsift.collect_garbage(store, remove=True)
    assert any(key.endswith("tokenizer.json") for key in keys(store))


@pytest.mark.parametrize("days", [-1, math.nan, math.inf])
def test_the_idle_days_must_be_days(store, days):
    with pytest.raises(CrawlsiftError, match="--idle-days must be"):
        crawlsift.collect_garbage(store, remove=True, idle_days=days)


def test_a_run_waits_for_a_sweep_and_a_second_sweep_is_refused(inputs, tmp_path):
    release = run(inputs, tmp_path / "store")
    with ThreadPoolExecutor() as pool:
        with claims.sweeping(release.store):
            again = pool.submit(ingest.start, release.store, [str(inputs)], load_recipe("dedup"))
            assert not wait([again], 0.5).done
            with pytest.raises(CrawlsiftError, match="Another gc"):
                crawlsift.collect_garbage(release.store.address, remove=True)
        assert again.result()


def test_a_sweep_that_stalls_lets_runs_go_on_and_stops(tmp_path, monkeypatch):
    store, now = open_store(tmp_path), time.time()
    with claims.sweeping(store) as keep_lease:
        for seconds in (100, 200):
            monkeypatch.setattr(time, "time", lambda later=now + seconds: later)
            keep_lease()
        monkeypatch.setattr(time, "time", lambda: now + 400)
        claims.renew(store, "work/runs/waiting")
        with pytest.raises(CrawlsiftError, match="gc stalled"):
            keep_lease()


def test_the_command_removes_only_when_told_and_only_its_own_files(inputs, tmp_path):
    store = tmp_path / "store"
    release = run(inputs, store)
    leftover = store / release.version.folder / "data/und/.0a.draft"
    mine = [
        store / "work/notes.txt",
        store / "work/extract/mine/a.txt",
        store / "releases/main/a.txt",
        store / "releases/.ipynb_checkpoints/a.txt",
        store / "releases/main copy/a.txt",
    ]
    for path in (leftover, *mine):
        path.parent.mkdir(exist_ok=True)
        path.write_text("-")

    def gc(*options):
        command = [sys.executable, "-m", "crawlsift", "gc", store, *options]
        return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True)

    assert "add --yes" in gc()
    assert leftover.exists()
    assert "Removed" in gc("--yes")
    assert not leftover.exists()
    assert all(path.exists() for path in mine)
    assert release.verify() == []
