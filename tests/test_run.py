"""Whole runs through the Python API."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import datasets
import duckdb
import pytest

import crawlsift
from archives import gzipped, record_id, response, warcinfo, write_warc
from corpus import by_id, jsonl, prose, rows_of, run, write_rows
from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from crawlsift.storage.sources import open_store


def page(seed):
    return f"<html><body><article><p>{prose(seed)}.</p></article></body></html>"


@pytest.fixture
def inputs(tmp_path):
    for number in range(3):
        write_rows(tmp_path / f"in/{number}.jsonl", map(prose, range(4 * number, 4 * number + 5)))
    return tmp_path / "in"


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def worked(monkeypatch):
    """How many shards of each stage have really been worked."""
    counts, work = Counter(), pipeline._work

    def counting(store, shard):
        counts[shard.name] += 1
        return work(store, shard)

    monkeypatch.setattr(pipeline, "_work", counting)
    return counts


def test_a_page_keeps_where_it_came_from(tmp_path, store):
    url = "https://news.Example.co.uk:8080/a?b=c"
    records = [warcinfo("CC-MAIN-2024-22"), response(url, page(1)), response("x", "", status=404)]
    warc = write_warc(tmp_path / "a.warc.gz", records)
    release = run(warc, store, "extract")
    assert rows_of(release.documents()) == [
        {
            "text": f"{prose(1)}.",
            "id": record_id(url),
            "dump": "CC-MAIN-2024-22",
            "url": url,
            "date": "2024-05-18T01:58:10Z",
            "file_path": str(warc),
            "language": None,
            "language_score": None,
            "domain": "example.co.uk",
            "offset": len(gzipped(records[:1])),
            "duplicate_count": 0,
        }
    ]
    (rejected,) = rows_of(release.ledger())
    assert (rejected["id"], rejected["stage"], rejected["value"]) == (
        record_id("x"),
        "extract",
        404,
    )


def test_a_rows_own_columns_are_kept_but_never_become_a_path(tmp_path, store):
    rows = [
        {"id": "a", "text": prose(1), "language": "no", "file_path": "s3://a/b", "offset": 77},
        {"id": "b", "text": prose(2), "language": "../../escape"},
        {"id": "c", "text": " \n"},
    ]
    release = run(write_rows(tmp_path / "in.jsonl", rows), store)
    kept = by_id(release.documents())
    assert (kept["a"]["file_path"], kept["a"]["offset"]) == ("s3://a/b", 77)
    assert (kept["b"]["language"], kept["b"]["offset"]) == ("../../escape", 1)
    assert release.manifest.languages() == {"no": 1, "und": 1}
    assert by_id(release.ledger())["c"]["reason"] == "empty"


def test_the_bytes_depend_on_neither_store_nor_workers_nor_argument_order(
    inputs, store, bucket, monkeypatch
):
    here = run(inputs, store)
    monkeypatch.setattr(pipeline, "MOST_TASKS", 2)
    there = run(sorted(inputs.iterdir(), reverse=True), f"{bucket}/store", workers=2)
    assert here.version.manifest == there.version.manifest
    assert here.verify() == there.verify() == []
    assert (here.manifest.pages, here.manifest.documents, here.manifest.rejected) == (15, 13, 2)


def test_a_rerun_does_no_work_and_makes_no_version(inputs, store, worked):
    first = run(inputs, store)
    worked.clear()
    assert run(inputs, store).version == first.version
    assert not worked


def test_only_what_a_change_touches_is_redone(inputs, store, worked):
    run(inputs, store)
    worked.clear()
    run(inputs, store, overrides={"filter.pii": "on"})
    assert (worked["extract"], worked["filter"]) == (0, 3)
    changed = inputs / "0.jsonl"
    changed.write_bytes(changed.read_bytes().replace(b'"w', b'"x'))
    release = run(inputs, store)
    assert worked["extract"] == 1
    assert release.version.number == 3
    assert any(row["text"].startswith("x") for row in rows_of(release.documents()))


def test_earlier_versions_stay_as_they_were(inputs, store):
    run(inputs, store)
    run(inputs, store, max_files=1)
    assert crawlsift.open_release(store).manifest.pages == 5
    first = crawlsift.open_release(store, version=1)
    assert (first.manifest.pages, first.verify()) == (15, [])


@pytest.mark.parametrize("stage", ingest.STAGES)
def test_a_run_that_dies_publishes_nothing_and_resumes(inputs, store, monkeypatch, worked, stage):
    with monkeypatch.context() as patch:
        patch.setattr(ingest.STAGES[stage], "plan", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            run(inputs, store)
    assert crawlsift.list_releases(store) == []
    done_before = set(worked)
    worked.clear()
    resumed = run(inputs, store)
    assert not done_before & set(worked)
    assert resumed.version.manifest == run(inputs, store / "other").version.manifest


def test_two_runs_that_publish_at_once_both_land(inputs, store):
    opened, ready = open_store(store), []
    for max_files in (1, 2):
        done = [ingest.start(opened, [str(inputs)], load_recipe("dedup"), max_files=max_files)]
        for stage in ingest.STAGES:
            done = [
                pipeline.work(opened, task)
                for task in pipeline.plan(opened, ingest.STAGES[stage], done)
            ]
        ready.append(done)
    with ThreadPoolExecutor() as pool:
        releases = list(pool.map(lambda done: pipeline.publish(opened, done), ready))
    assert sorted(release.version.number for release in releases) == [1, 2]
    assert [release.verify() for release in crawlsift.list_releases(store)] == [[], []]


def test_a_stage_does_not_go_on_without_every_task(inputs, store):
    opened = open_store(store)
    started = ingest.start(opened, [str(inputs)], load_recipe("dedup"))
    done = [
        pipeline.work(opened, task)
        for task in pipeline.plan(opened, ingest.STAGES["extract"], [started])
    ]
    with pytest.raises(CrawlsiftError, match="left no result"):
        pipeline.plan(opened, ingest.STAGES["filter"], done[1:])


def test_a_store_inside_the_input_is_not_read_as_input(inputs):
    first = run(inputs, inputs / "store")
    assert run(inputs, inputs / "store").version == first.version
    assert run(first.location, inputs / "store", name="again").manifest.pages == 13


def test_a_cut_off_file_gives_its_whole_records_and_is_flagged(tmp_path, store):
    records = [response(f"https://example.org/{n}", page(n)) for n in range(3)]
    write_warc(tmp_path / "a.warc.gz", records[:1])
    (tmp_path / "b.warc.gz").write_bytes(gzipped(records[1:])[:-200])
    manifest = run(tmp_path / "*.warc.gz", store).manifest
    assert manifest.documents == 2
    assert [file.cut_off for file in manifest.inputs] == [False, True]


def test_a_crawl_is_downloaded_past_a_busy_server_and_names_its_release(web, store):
    key = "crawl-data/CC-MAIN-2025-33/segments/1/warc/0.warc.gz"
    web.files["crawl-data/CC-MAIN-2025-33/warc.paths.gz"] = gzipped([key.encode()])
    web.files[key] = gzipped([response("https://example.org/", page(1))])
    web.statuses[key] = [503]
    release = run("CC-MAIN-2025-33", store, overrides={"discover.base": web.url})
    (row,) = rows_of(release.documents())
    assert release.name == row["dump"] == "CC-MAIN-2025-33"
    assert row["file_path"] == f"{web.url}/{key}"


@pytest.mark.parametrize("tagged", [True, False])
def test_a_changed_download_is_read_again_and_its_signature_is_not_published(web, store, tagged):
    web.tagged = tagged
    for seed in (1, 2):
        web.files["a.jsonl"] = jsonl([prose(seed)])
        release = run(f"{web.url}/a.jsonl?signature=hidden", store)
        (row,) = rows_of(release.documents())
        assert row["text"] == prose(seed)
        assert "hidden" not in json.dumps(row) + release.manifest.model_dump_json()


def test_no_detail_or_signature_is_published_in_an_id_a_path_or_the_recipe(tmp_path, store, web):
    web.files["blocked.txt"] = b"example.net"
    url = "https://example.org/?to=hidden{}@example.org"
    rows = [
        {"id": url.format(n), "url": url.format(n), "text": text, "file_path": "https://a/?hidden"}
        for n, text in enumerate([prose(1), prose(1), ""])
    ]
    overrides = {"filter.pii": "on", "extract.blocklist.block": f"{web.url}/blocked.txt?hidden"}
    release = run(write_rows(tmp_path / "in.jsonl", rows), store, overrides=overrides)
    published = rows_of([*release.documents(), *release.ledger()])
    assert len({row["id"] for row in published}) == 3
    assert "hidden" not in json.dumps(published) + release.manifest.model_dump_json()


def test_an_empty_shard_of_rows_is_no_error_but_an_empty_archive_is(inputs, store):
    (inputs / "empty.jsonl").touch()
    assert run(inputs, store).manifest.inputs[-1].pages == 0
    (inputs / "empty.warc.gz").touch()
    with pytest.raises(CrawlsiftError, match=r"empty\.warc\.gz: it is empty"):
        run(inputs, store)


def test_changed_code_redoes_everything_but_extraction(inputs, store, worked, monkeypatch):
    run(inputs, store)
    first = worked.copy()
    worked.clear()
    monkeypatch.setattr("crawlsift.stages.stage._source_digest", lambda: "changed")
    run(inputs, store)
    assert first - worked == {"extract": 3}


def test_input_is_read_from_s3(bucket, store):
    open_store(bucket).put("in/a.jsonl", jsonl([prose(1)]))
    (row,) = rows_of(run(f"{bucket}/in", store).documents())
    assert row["file_path"] == f"{bucket}/in/a.jsonl"


def test_failures_say_why_and_publish_nothing(tmp_path, inputs, store, web):
    web.files["broken.jsonl"] = jsonl(map(prose, range(10)))
    web.broken.add("broken.jsonl")
    (tmp_path / "picture.warc").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    (tmp_path / "links").mkdir()
    (tmp_path / "links/gone.warc").symlink_to(tmp_path / "nothing")
    for bad, message in [
        (f"{web.url}/broken.jsonl", "broken.jsonl: the connection broke"),
        (f"{web.url}/absent.jsonl", "absent.jsonl: 404"),
        (web.url.replace("//", "//me:secret@") + "/a.jsonl", "^An address with a password"),
        (tmp_path / "picture.warc", "Cannot read .*picture.warc"),
        (tmp_path / "links", "Cannot read .*gone.warc"),
    ]:
        with pytest.raises(CrawlsiftError, match=message):
            run([inputs, bad], store)
    with pytest.raises(CrawlsiftError, match=r"result is empty.*empty \(2\)"):
        run(write_rows(tmp_path / "blank.jsonl", ["", " "]), store)
    with pytest.raises(CrawlsiftError, match="Name at least one input"):
        run("", store)
    with pytest.raises(CrawlsiftError, match="cannot name a release"):
        run(inputs, store, name="../outside")
    assert not (store / "releases").exists()


def test_datasets_and_duckdb_read_a_release_as_it_is(tmp_path, store, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    rows = [{"text": prose(n % 3), "language": ["en", "zh", "no"][n % 3]} for n in range(4)]
    location = run(write_rows(tmp_path / "in.jsonl", rows), store).location

    def loaded(*config):
        return datasets.load_dataset(location, *config, split="train", cache_dir=tmp_path / "hf")

    assert sorted(loaded()["language"]) == ["en", "no", "zh"]
    assert list(loaded("no")["text"]) == [prose(2)]
    assert list(loaded("ledger")["reason"]) == ["exact_duplicate"]
    query = "select count(*), sum(duplicate_count) from read_parquet(?)"
    assert duckdb.execute(query, [f"{location}/data/*/*.parquet"]).fetchone() == (3, 1)


def test_a_release_in_a_newer_format_is_refused(inputs, store):
    pointer = Path(run(inputs, store).location).with_name("current.json")
    pointer.write_text(json.dumps({"format": 2}))
    with pytest.raises(CrawlsiftError, match="newer format"):
        crawlsift.open_release(store)
