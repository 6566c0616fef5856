import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import crawlsift
from corpus import prose, rows_of, run, write_rows
from crawlsift import CrawlsiftError, pipeline
from crawlsift.cli import app
from crawlsift.exports.writers import WRITERS
from crawlsift.jobs import export as job
from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage import tables
from crawlsift.storage.sources import open_store


def contents(folder):
    """Of the files that readers see."""
    files = {path.relative_to(folder): path for path in Path(folder).rglob("*") if path.is_file()}
    return {str(key): path.read_bytes() for key, path in files.items() if str(key)[0] != "."}


def stamps(folder):
    return {path.name: path.stat().st_ino for path in Path(folder, "train").iterdir()}


def urls(export):
    return pq.read_table(Path(export.location, "train"))["url"].drop_null().to_pylist()


def begun(store, to, shards, shard_size=50_000):
    """An export that is killed after some shards. Returns those that are left, and the receipts."""
    done = [job.start(store, to, "parquet", shard_size=shard_size)]
    measure, write = pipeline.stages_of(job.GRAPH)
    done = [pipeline.work(store, task) for task in pipeline.plan(store, measure, done)]
    tasks = pipeline.plan(store, write, done)
    return tasks[shards:], [pipeline.work(store, task) for task in tasks[:shards]]


def test_the_command_exports_and_the_manifest_says_what(store, small, rows, tmp_path):
    arguments = ["export", store, "--format", "megatron", "--to", tmp_path / "out"]
    arguments += ["--tokenizer", small, "--shard-size", "50k", "--workers", "2"]
    printed = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout

    made = crawlsift.open_export(tmp_path / "out")
    train, source = made.manifest.splits["train"], made.manifest.source
    assert f"{train.tokens:,}" in printed
    assert train.documents == len(rows)
    assert source.folder == crawlsift.open_release(store).version.folder
    assert made.verify() == []
    assert made.tokenizer().definition == (small / "tokenizer.json").read_bytes()
    (record,) = crawlsift.list_exports(store)
    assert (record.destination, record.source, record.tokens) == (
        made.location,
        source,
        train.tokens,
    )

    options = {"format": "megatron", "tokenizer": small, "shard_size": 50_000, "workers": 1}
    crawlsift.export(store, tmp_path / "alone", **options)
    assert contents(tmp_path / "alone") == contents(tmp_path / "out")


@pytest.mark.parametrize("format", WRITERS)
def test_shards_are_even_and_come_out_the_same_again(format, export, small, tmp_path):
    sizes = [shard.files[0].size for shard in export(format, tokenizer=small).shards()]
    export(format, tmp_path / "again", tokenizer=small)

    assert len(sizes) > 3
    assert max(sizes) < 1.3 * min(sizes)
    assert contents(tmp_path / "again") == contents(tmp_path / "out")


def test_shards_cut_across_row_groups_without_losing_a_row(monkeypatch, tmp_path):
    monkeypatch.setattr("crawlsift.stages.extract._BATCH_ROWS", 20)
    monkeypatch.setattr(tables, "ROW_GROUP_BYTES", 30_000)
    texts = [prose(number) for number in range(100)]
    release = run(write_rows(tmp_path / "rows.jsonl", texts), tmp_path / "store")
    (file,) = release.files("data")
    assert pq.read_metadata(release.store.locate(file.key)).num_row_groups > 2

    options = {"format": "parquet", "shard_size": "33kB", "workers": 1}
    made = crawlsift.export(tmp_path / "store", tmp_path / "out", **options)

    assert pq.read_table(made.paths())["text"].to_pylist() == texts


def test_a_mix_keeps_its_splits_order_and_columns(store, export, tmp_path):
    (tmp_path / "mixed.yaml").write_text("sources: main")
    mixed = crawlsift.mix(tmp_path / "mixed.yaml", store, workers=1)

    made = export("parquet", name="mixed")

    assert list(made.manifest.splits) == ["train", "validation"]
    for split, files in mixed.splits().items():
        rows = rows_of(tables.read_batches(mixed.store, files))
        assert pq.read_table(made.paths(split)).to_pylist() == rows


def test_a_killed_export_is_not_read_and_resumes_where_it_was(store, export, tmp_path):
    out = tmp_path / "out"
    begun(open_store(store), out, 2)
    kept, draft = stamps(out), out / "train/.0123abcd.draft"
    draft.write_text("half a shard")
    with pytest.raises(CrawlsiftError, match="is unfinished"):
        crawlsift.open_export(out)
    assert crawlsift.list_exports(store) == []

    export("parquet")

    assert len(kept) == 2
    assert kept.items() < stamps(out).items()
    assert contents(out) == contents(export("parquet", tmp_path / "whole").location)


def test_exporting_again_mends_what_is_missing_or_damaged(export, tmp_path):
    missing, damaged, *_ = map(Path, (made := export("parquet")).paths())
    whole = contents(made.location)
    missing.unlink()
    damaged.write_bytes(damaged.read_bytes()[::-1])
    assert len(made.verify()) == 2

    assert contents(export("parquet").location) == whole
    shutil.rmtree(made.location)
    assert contents(export("parquet").location) == whole


def test_from_a_folder_to_s3_and_resumed_there(store, export, bucket):
    left, _ = begun(open_store(store), f"{bucket}/out", 1, shard_size=150_000)
    destination = open_store(f"{bucket}/out")
    destination.put("train/part-00000-0123abcd.parquet", b"of an earlier version")

    made = export("parquet", f"{bucket}/out/", shard_size=150_000)

    assert made.verify() == []
    assert made.manifest == export("parquet", shard_size=150_000).manifest
    assert len(list(destination.walk("train"))) == len(left) + 1 == 2


def test_after_a_takedown_a_rebuild_leaves_no_trace_of_the_pages(store, export, tmp_path):
    out = tmp_path / "out"
    old = export("parquet")
    (out / "README.md").write_text("mine")
    assert any("site1.com" in url for url in urls(old))
    crawlsift.take_down(store, domains="site1.com", workers=1)
    assert [record.source.version for record in crawlsift.list_exports(store)] == [1]
    with pytest.raises(
        CrawlsiftError, match="Version 1 of 'main' holds pages that have been taken"
    ):
        export("parquet", version=1)
    assert crawlsift.open_export(out).verify() == []

    begun(open_store(store), out, 1)
    with pytest.raises(CrawlsiftError, match="is unfinished"):
        crawlsift.open_export(out)
    assert not any(Path(path).exists() for path in old.paths())
    new = export("parquet")

    assert {url.split("/")[2] for url in urls(new)} == {"site0.com", "site2.com"}
    assert contents(out)["README.md"] == b"mine"
    assert [record.source.version for record in crawlsift.list_exports(store)] == [2]
    crawlsift.collect_garbage(store, remove=True)
    assert not [path for path in (store / "work").rglob("[!.]*") if path.is_file()]


def test_a_takedown_during_an_export_stops_it(store, tmp_path):
    opened = open_store(store)
    _, done = begun(opened, tmp_path / "out", 99)
    Takedowns.record(opened, ["site1.com"], [])

    with pytest.raises(CrawlsiftError, match="taken down"):
        job.finish(opened, done)
    assert not (tmp_path / "out/manifest.json").exists()


@pytest.mark.parametrize("file", ["notes.txt", "train/data.bin", "manifest.json", "tokenizer.json"])
def test_a_folder_that_holds_something_else_is_left_alone(file, export, tmp_path):
    write_rows(tmp_path / "out" / file, ["mine"])
    before = sorted((tmp_path / "out").rglob("*"))

    with pytest.raises(CrawlsiftError, match="which is no part of an export"):
        export("parquet", overwrite=True)
    assert sorted((tmp_path / "out").rglob("*")) == before


@pytest.mark.parametrize("copied", [False, True])
def test_another_export_is_replaced_only_when_asked(copied, export, small, large, tmp_path):
    before = contents(export("tokens", tokenizer=small).location)
    if copied:
        shutil.rmtree(tmp_path / "out/.crawlsift")

    for other in ({"format": "tokens", "tokenizer": large}, {"format": "jsonl"}):
        with pytest.raises(CrawlsiftError, match=r"holds another export: 'main' of .* as tokens"):
            export(**other)
    assert contents(tmp_path / "out") == before

    export("jsonl", overwrite=True)
    assert contents(tmp_path / "out") == contents(export("jsonl", tmp_path / "fresh").location)


def test_an_export_whose_folder_is_taken_writes_no_more(store, export, tmp_path):
    left, _ = begun(open_store(store), tmp_path / "out", 1)
    taken = contents(export("jsonl", overwrite=True).location)

    with pytest.raises(CrawlsiftError, match="no longer this export's"):
        pipeline.work(open_store(store), left[0])
    assert contents(tmp_path / "out") == taken


def test_damage_to_the_release_is_found_even_after_it_has_been_measured(store, export, tmp_path):
    export("jsonl")
    path = store / max(crawlsift.open_release(store).files("data"), key=lambda f: f.size).key
    path.write_bytes(path.read_bytes().replace(b"site", b"sits"))

    with pytest.raises(CrawlsiftError, match=f"{path} does not match its checksum"):
        export("jsonl", tmp_path / "other")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "csv"}, "Choose from: parquet, arrow"),
        ({"format": "megatron"}, "Give --tokenizer"),
        ({"format": "jsonl", "shard_size": "500"}, "such as 100MB"),
        ({"format": "jsonl", "shard_size": "large"}, "such as 100MB"),
        ({"format": "parquet", "compression": "gzip"}, "is for the jsonl format"),
        ({"format": "jsonl", "end_of_text": "</s>"}, "needs --tokenizer"),
        ({"format": "jsonl", "name": "other"}, "Name one of: main"),
        ({"format": "tokens", "tokenizer": "./absent.json"}, "no tokenizer at .*absent.json"),
    ],
)
def test_a_mistake_is_explained_before_anything_is_written(options, message, export, tmp_path):
    with pytest.raises(CrawlsiftError, match=message):
        export(**options)
    assert not (tmp_path / "out").exists()


def test_the_stores_own_folders_are_no_destination(store, export):
    with pytest.raises(CrawlsiftError, match="the store's own"):
        export("jsonl", store / "work/out")
    with pytest.raises(CrawlsiftError, match="is not an export"):
        crawlsift.open_export(store)
