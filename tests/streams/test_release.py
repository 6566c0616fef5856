"""One stream, of several batches and a merge, as the release that it is."""

import json
import shutil
from pathlib import Path

import datasets
import duckdb
import pytest
from xxhash import xxh3_128_digest, xxh32_intdigest

import crawlsift
from corpus import by_id, edited, make_parts_small, prose, rows_of, run, write_rows
from crawlsift.storage.folder import Folder
from crawlsift.summaries.listing import listing
from mixes import mix, split
from streaming import drain

OVERRIDES = {"dedup.sentences": "on"}
BATCH = 40


def precedence(row):
    rank = int.from_bytes(xxh3_128_digest(row["text"].encode())[8:], "little")
    return rank, xxh32_intdigest(row["id"].encode())


def make_rows():
    """In the order in which a run of them all would give them precedence."""
    sentences = [f"{prose(f'shared {n}', 8)}." for n in range(12)]
    texts = [f"{prose(n)}.\n{' '.join(sentences[n % 9 : n % 9 + 4 * (n % 2)])}" for n in range(90)]
    texts += [edited(text, [7, 150]) for text in texts[:40]] + texts[20:50] + texts[25:45]
    rows = [
        {
            "id": f"d{n}",
            "text": text,
            "url": f"https://site{n % 7}.org/{n}",
            "language": ["en", "de"][n % 2],
        }
        for n, text in enumerate(texts)
    ]
    return sorted(rows, key=precedence)


@pytest.fixture(scope="module")
def lived(broker, tmp_path_factory):
    """The release, and what each version read from the store."""
    store, topic = tmp_path_factory.mktemp("lived") / "store", broker.topic("lived")
    topic.send(*make_rows())
    reads, get = [[]], Folder.get

    def counted(self, key, within=None):
        reads[-1].append(key)
        return get(self, key, within)

    with pytest.MonkeyPatch.context() as patch:
        make_parts_small(patch)
        patch.setattr("crawlsift.stages.partitions.PARTITION_BYTES", 30_000)
        patch.setattr("crawlsift.jobs.stream.GROWTH", 3)
        patch.setattr(Folder, "get", counted)
        noted = {"on_version": lambda _: reads.append([])}
        return drain(topic, store, overrides=OVERRIDES, batch_size=BATCH, **noted), reads


@pytest.fixture
def release(lived):
    return lived[0]


@pytest.fixture
def copy(release, tmp_path):
    return shutil.copytree(release.store.address, tmp_path / "store")


def test_it_keeps_removes_and_cuts_what_one_run_of_it_all_does(release, tmp_path):
    whole = run(write_rows(tmp_path / "in.jsonl", make_rows()), tmp_path, overrides=OVERRIDES)

    def outcome(made):
        texts = {name: row["text"] for name, row in by_id(made.documents()).items()}
        verdicts = {
            name: (row["reason"], row["duplicate_of"], row["value"])
            for name, row in by_id(made.ledger()).items()
        }
        return texts, verdicts, made.manifest.stages[-1]

    assert outcome(release) == outcome(whole)
    counts = release.manifest.stages[-1]
    assert min(counts.rejected["exact_duplicate"], counts.rejected["near_duplicate"]) > 20
    assert counts.tallies["documents_cut"] > 20
    assert release.profile.figures.languages == whole.profile.figures.languages


def test_small_pieces_are_merged_and_no_work_file_is_left(release):
    assert [piece.pages for piece in release.manifest.stream.pieces] == [3 * BATCH, BATCH, 20]
    merged = release.pieces[0]
    assert [file.key for file in merged.manifest.files_in("data")] == [
        f"data/{language}/part-00000.parquet" for language in ("de", "en")
    ]
    assert merged.profile.lookup_files > 1
    assert list(release.store.walk("work")) == []


def test_a_batch_reads_nothing_of_older_pieces_but_their_profiles(lived):
    release, reads = lived
    oldest = release.pieces[0].version.folder
    assert [key for key in reads[-2] if key.startswith(oldest)] == [f"{oldest}/profile.json"]


def test_other_programs_see_each_row_once(release, tmp_path):
    kept, rejected = sorted(by_id(release.documents())), sorted(by_id(release.ledger()))
    assert sorted(kept + rejected) == sorted(row["id"] for row in make_rows())
    assert len(rows_of(release.documents())) == len(kept) == release.manifest.documents

    def loaded(name):
        return datasets.load_dataset(release.location, name, split="train", cache_dir=tmp_path)

    assert sorted(loaded("default")["id"]) == kept
    assert sorted(loaded("ledger")["id"]) == rejected
    assert list(loaded("de")["language"]) == ["de"] * release.profile.figures.languages["de"]
    found = duckdb.read_parquet(release.paths()).project("id").fetchall()
    assert sorted(name for (name,) in found) == kept


def test_it_is_listed_explained_reported_and_verified(release, copy, tmp_path):
    assert f"{release.manifest.documents:,}" in listing(crawlsift.list_releases(copy))
    homes = {name: at for at, own in enumerate(release.pieces) for name in by_id(own.documents())}
    late = by_id(release.pieces[-1].ledger()).values()
    row = next(row for row in late if homes[row["duplicate_of"]] == 0)
    (fate,) = crawlsift.explain(copy, row["url"])
    assert (fate.reason, fate.survivor.id) == (row["reason"], row["duplicate_of"])
    assert (fate.file_path, fate.version) == ("kafka://lived/0", release.version.number)
    assert "near_duplicate" in Path(crawlsift.save_report(copy, tmp_path / "r.html")).read_text()

    assert crawlsift.open_release(copy).verify() == []
    (copy / release.files("data")[0].key).write_bytes(b"")
    (fault,) = crawlsift.open_release(copy).verify()
    assert "does not match its checksum" in fault


def test_it_is_mixed_exported_read_as_input_and_deduplicated_against(release, copy, tmp_path):
    kept = sorted(by_id(release.documents()))
    crawlsift.export(copy, tmp_path / "out", format="jsonl", workers=1)
    lines = [json.loads(line) for file in tmp_path.glob("out/*/*.jsonl") for line in file.open()]
    assert sorted(row["id"] for row in lines) == kept

    against = {"dedup.against": "lived"}
    new = write_rows(tmp_path / "new.jsonl", [{"id": "new", "text": prose("new")}, *make_rows()])
    later = run(new, copy, name="later", overrides=against)
    assert list(by_id(later.documents())) == ["new"]
    assert {row["duplicate_of"] for row in rows_of(later.ledger())} == set(kept)

    blend = mix(copy, sources={"lived": None, "later": None}, validation="off")
    assert sorted(row["id"] for row in split(blend)) == [*kept, "new"]
    again = run(release.location, tmp_path / "again", recipe="extract")
    assert sorted(row["id"] for row in rows_of(again.documents())) == kept


def test_nothing_else_is_published_in_its_place(broker, copy):
    with pytest.raises(crawlsift.CrawlsiftError, match="'lived' is a stream's release"):
        run("sample", copy, name="lived")
    with pytest.raises(crawlsift.CrawlsiftError, match="is the stream from kafka://lived"):
        drain(f"kafka://{broker.address}/other", copy, name="lived")
    with pytest.raises(crawlsift.CrawlsiftError, match=r"dedup\.sentences was on and is now off"):
        drain(f"kafka://{broker.address}/lived", copy)


def test_gc_leaves_recent_versions_unless_they_hold_what_was_taken_down(release, copy):
    before = crawlsift.list_releases(copy)
    assert not crawlsift.collect_garbage(copy, remove=True).files
    assert crawlsift.list_releases(copy)[0].verify() == []

    lost = next(iter(by_id(release.pieces[1].documents()).values()))
    (amended,) = crawlsift.take_down(copy, urls=lost["url"], workers=1)
    old, new = release.manifest.stream, amended.manifest.stream
    assert new.position == old.position
    assert [a == b for a, b in zip(old.pieces, new.pieces, strict=True)] == [True, False, True]
    assert amended.manifest.stages[-1].rejected == {"takedown": 1}
    assert amended.manifest.documents == release.manifest.documents - 1

    crawlsift.collect_garbage(copy, remove=True)
    left = crawlsift.list_releases(copy)
    assert [each.version for each in left] == [
        *(each.version for each in before[:-2]),
        amended.version,
    ]
    assert all(each.verify() == [] for each in left)
    texts = duckdb.read_parquet(f"{copy}/**/data/*/*.parquet").project("text").fetchall()
    assert (lost["text"],) not in texts
