import pickle
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from torch.utils.data import DataLoader

import crawlsift
from corpus import run, write_rows
from crawlsift import CrawlsiftError
from crawlsift.loading import Augment, Blocks, PackedStream, Stream, data_loader
from crawlsift.storage import tables
from crawlsift.storage.folder import Folder
from shards import (
    END,
    WORDS,
    documents,
    plain,
    targets_of,
    tokens_of,
    word_tokenizer,
    write_export,
)

ROWS = documents(101)
each_format = pytest.mark.parametrize("file_format", ["parquet", "webdataset", "tfrecord"])


def column(loader, name):
    return [value for batch in loader for value in batch[name]]


@each_format
def test_every_format_gives_the_stored_documents(exports, file_format):
    stream = Stream(exports[file_format], window=7)
    assert len(stream) == 101
    assert plain(stream) == [row | {"input_ids": tokens_of([row])} for row in ROWS]
    assert list(Stream(exports[file_format], columns=["id"])) == [{"id": r["id"]} for r in ROWS]


@each_format
def test_every_format_gives_the_same_batches(exports, file_format):
    def batches(export):
        stream = Stream(export, window=6, augment={"swap_words": 0.3, "splice_documents": 0.3})
        return plain(data_loader(pickle.loads(pickle.dumps(stream)), 3, workers=0))

    assert batches(exports[file_format]) == batches(exports["parquet"])


@pytest.mark.servers
def test_what_the_export_command_writes_loads(tmp_path):
    rows = [*ROWS[:30], {"text": "茶 w4999 w4998", "id": "tea"}]
    run([write_rows(tmp_path / "rows.jsonl", rows)], store := tmp_path / "store")
    (tokenizer := tmp_path / "words.json").write_bytes(WORDS.definition)
    options = {"tokenizer": tokenizer, "end_of_text": "<end>", "shard_size": 3000, "workers": 1}
    texts = [
        t for batch in crawlsift.open_release(store).documents() for t in batch["text"].tolist()
    ]
    for name in ("parquet", "webdataset", "tfrecord"):
        crawlsift.export(store, tmp_path / name, format=name, **options)
        assert [sample["text"] for sample in Stream(tmp_path / name)] == texts
    crawlsift.export(store, tmp_path / "megatron", format="megatron", **options)
    assert targets_of(Blocks(tmp_path / "megatron", 8)) == WORDS.encode(texts).ids.tolist()[1:]


@pytest.mark.parametrize(
    "file_format",
    [
        "parquet",
        *(pytest.param(name, marks=pytest.mark.servers) for name in ("webdataset", "tfrecord")),
    ],
)
def test_forked_workers_stream_from_s3(exports, bucket, file_format):
    remote = write_export(f"{bucket}/export", file_format, [40, 1, 25, 35])
    batches = plain(data_loader(Stream(remote, window=25), 5, workers=2))
    assert batches == plain(data_loader(Stream(exports[file_format], window=25), 5, workers=0))


def test_parquet_starts_in_any_row_group(tmp_path, monkeypatch):
    write = tables.TableWriter.write
    monkeypatch.setattr(tables, "ROW_GROUP_BYTES", 1)
    monkeypatch.setattr(
        tables.TableWriter,
        "write",
        lambda self, batch: [write(self, batch.slice(at, 4)) for at in range(0, len(batch), 4)],
    )
    stream = Stream(write_export(tmp_path, "parquet", [10]))
    for start in range(10):
        ids = [token for sample in stream.read(0, start) for token in sample["input_ids"]]
        assert ids == tokens_of(ROWS[start:10])


@each_format
def test_an_epoch_reads_shards_about_once_and_a_resume_far_less(tmp_path, monkeypatch, file_format):
    stream = Stream(write_export(tmp_path, file_format, [20] * 15), window=4, lanes=2)
    get, fetched = Folder.get, []
    monkeypatch.setattr(Folder, "get", lambda *args: fetched.append(args[1]) or get(*args))
    loader = data_loader(stream, 2, workers=0)
    *_, state = (loader.state_dict() for _ in islice(loader, len(loader) - 4))
    reads_a_shard = 2 if file_format == "parquet" else 1
    assert 14 <= len(fetched) <= 20 * reads_a_shard
    fetched.clear()
    resumed = data_loader(stream, 2, workers=0)
    resumed.load_state_dict(state)
    assert len(list(resumed)) == 4
    assert len({Path(key).stem for key in fetched}) <= 4


def test_ranks_get_other_documents_each_epoch_even_from_one_shard(tmp_path):
    stream = Stream(write_export(tmp_path, "parquet", [100]))
    loader = data_loader(stream, 5, workers=0, rank=0, world_size=2)
    epochs = [list(map(int, column(loader, "id"))) for _ in range(8)]
    assert len(set().union(*epochs)) > 90
    assert all(np.mean(np.diff(epoch) == 1) < 0.2 for epoch in epochs)


def test_one_unshuffled_lane_keeps_the_stored_order(exports):
    loader = data_loader(Stream(exports["parquet"], window=6, lanes=1), 4, shuffle=False, workers=0)
    assert column(loader, "id") == [row["id"] for row in ROWS]


@pytest.mark.parametrize("stored", [None, WORDS])
def test_documents_are_tokenized_on_the_fly_cut_and_padded(tmp_path, stored):
    export = write_export(tmp_path, "tfrecord", [9], stored)
    stream = Stream(export, columns=["id"], tokenizer=word_tokenizer(70_000), max_length=20)
    [batch] = plain(data_loader(stream, 9, shuffle=False, workers=0))
    expected = [tokens_of([row], 70_000)[:20] for row in ROWS[:9]]
    assert batch == {
        "id": [row["id"] for row in ROWS[:9]],
        "input_ids": [ids + [END] * (20 - len(ids)) for ids in expected],
        "attention_mask": [[at < len(ids) for at in range(20)] for ids in expected],
    }


def test_tokens_follow_the_augmented_text_which_changes_each_epoch(exports):
    stream = Stream(exports["parquet"], augment=Augment(delete_words=0.3))
    loader = data_loader(stream, 1, shuffle=False, workers=0)
    first, second = list(loader), list(loader)
    assert column(first, "text") != column(second, "text")
    tokens = [token for batch in first for token in batch["input_ids"][0].tolist()]
    assert tokens == tokens_of([{"text": text} for text in column(first, "text")])
    assert len(tokens) - 101 == pytest.approx(0.7 * (len(tokens_of(ROWS)) - 101), rel=0.06)


def test_splices_stay_within_a_language(exports):
    stream = Stream(exports["parquet"], columns=["text"], augment={"splice_documents": 1})
    source = {word: row for row in ROWS for word in row["text"].split()}
    samples = list(stream)
    ends = [[source[sample["text"].split()[at]] for at in (0, -1)] for sample in samples]
    assert all(sample.keys() == {"text"} for sample in samples)
    assert all(head["language"] == tail["language"] for head, tail in ends)
    assert Counter(head is tail for head, tail in ends)[False] >= 97


@pytest.mark.parametrize("stored", [None, WORDS])
def test_packed_batches_are_near_the_size_asked_for(tmp_path, stored):
    export = write_export(tmp_path, "parquet", [200, 100], stored)
    batches = list(data_loader(PackedStream(export, 8, tokenizer=WORDS, window=100), 10, workers=0))
    sizes = [len(batch["targets"]) for batch in batches]
    assert np.mean(sizes) == pytest.approx(10, abs=0.4)
    assert max(sizes) <= 12
    assert sorted(targets_of(batches)) == sorted(tokens_of(documents(300)))
    for batch in batches:
        real = batch["targets"][:, :-1] >= 0
        assert batch["input_ids"][:, 1:][real].equal(batch["targets"][:, :-1][real])


def test_a_transform_runs_before_the_tokenizer(exports):
    stream = PackedStream(exports["parquet"], 8, transform=lambda one: one | {"text": "w7"})
    assert targets_of(data_loader(stream, 2, workers=0)) == [7, END] * 101


@pytest.mark.parametrize(
    ("file_format", "at"), [("tfrecord", 0.5), ("webdataset", 0), ("parquet", 0.05)]
)
def test_damage_names_the_shard(tmp_path, file_format, at):
    stream = Stream(write_export(tmp_path, file_format, [5, 5]))
    path = tmp_path / stream.source.shards[1].key
    data = bytearray(path.read_bytes())
    start = int(at * len(data))
    data[start : start + 20] = b"\xff" * 20
    path.write_bytes(data)
    with pytest.raises(CrawlsiftError, match=f"Cannot read .*{path.name}"):
        list(data_loader(stream, 2, workers=0))
    path.write_bytes(data[:-1])
    with pytest.raises(CrawlsiftError, match=f"{path.name} does not match"):
        Stream(tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"columns": ["txet"]}, "no 'txet'. They have: text, id"),
        ({"split": "val"}, "no split 'val'"),
        ({"augment": {"delete": 0.1}}, "chances from 0 to 1 for delete_words"),
        ({"augment": print}, "goes in `transform`"),
        ({"transform": Augment()}, "goes in `augment`"),
        ({"transform": lambda sample: None}, "must return the sample"),
        ({"tokenizer": object()}, "by its name"),
        ({"columns": ["id"], "max_length": 5}, "Give the stream a tokenizer"),
        ({"window": 0}, "window must be"),
    ],
)
def test_mistaken_options_are_explained(exports, options, message):
    with pytest.raises(CrawlsiftError, match=message):
        next(iter(Stream(exports["parquet"], **options)))


def test_mistaken_sources_are_explained(exports, tmp_path):
    with pytest.raises(CrawlsiftError, match=r"is tokens\. Use Blocks"):
        Stream(exports["tokens"])
    with pytest.raises(CrawlsiftError, match=r"own folder, .* and split='validation'"):
        Stream(exports["webdataset"] + "/validation")
    with pytest.raises(CrawlsiftError, match="There is no export"):
        Stream(tmp_path / "nothing")
    with pytest.raises(CrawlsiftError, match="Give the stream a tokenizer"):
        PackedStream(write_export(tmp_path, "parquet", [3], None), 8)
    with pytest.raises(CrawlsiftError, match="would read the same samples"):
        list(DataLoader(Stream(tmp_path), num_workers=1))
