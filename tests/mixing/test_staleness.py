import json
import subprocess
import sys
from pathlib import Path

import crawlsift
from corpus import by_id, rows_of
from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage.sources import open_store
from crawlsift.summaries.listing import listing
from crawlsift.summaries.release import published
from mixes import mix, pages, publish, split

SETTINGS = {"sources": "wiki", "tokens": "150k", "augment": {"splice_documents": 0.5}}


def stale(store):
    table = listing(crawlsift.list_releases(store)).partition("\nStale")[2]
    return [" ".join(line.split()) for line in table.splitlines()[2:-1]]


def exported_words(folder):
    files = Path(folder).glob("*/*.jsonl")
    rows = [json.loads(line) for file in files for line in file.read_text().splitlines()]
    return " ".join(row["text"] for row in rows)


def test_a_takedown_reaches_every_copy_and_splice_and_what_is_stale_is_rebuilt(store, tmp_path):
    def export():
        crawlsift.export(store, tmp_path / "out", format="jsonl", name="blend", workers=1)

    before = split(mix(store, **SETTINGS))
    export()
    assert stale(store) == []
    donor = next(row for row in before if row["spliced_id"] not in (None, row["id"]))
    ending = " ".join(donor["text"].split()[-3:])
    assert ending in exported_words(tmp_path / "out")

    Takedowns.record(open_store(store), [], [donor["spliced_url"]])
    assert stale(store) == [
        "mix blend wiki holds pages that were taken down",
        f"export {tmp_path}/out blend holds pages that were taken down",
    ]

    crawlsift.take_down(store, workers=1)
    amended = crawlsift.open_release(store, "blend")
    gone = [row for row in before if donor["spliced_id"] in (row["id"], row["spliced_id"])]
    assert len(gone) > 2
    assert split(amended) == [row for row in before if row not in gone]
    assert f"since removed {len(gone)} of these rows" in published(amended)
    assert sum(row["reason"] == "takedown" for row in rows_of(amended.ledger())) == len(gone)
    assert stale(store) == [
        "mix blend wiki is now at version 2",
        f"export {tmp_path}/out blend is now at version 2",
    ]

    assert donor["spliced_id"] not in by_id(mix(store, **SETTINGS).documents())
    export()
    assert stale(store) == []
    assert ending not in exported_words(tmp_path / "out")


def test_a_page_is_found_when_only_a_splice_of_it_is_left(tmp_path):
    store = tmp_path / "store"
    publish(store, "a", pages("a", 10, ["en"]))
    rows = split(mix(store, sources="a", validation="off", augment={"splice_documents": 1}))
    first = rows[0]
    (second,) = (row for row in rows if row["id"] == first["spliced_id"])
    crawlsift.take_down(store, urls=second["spliced_url"], workers=1)
    left = by_id(crawlsift.open_release(store, "blend").documents())
    assert (first["id"] in left, second["id"] in left) == (True, False)
    crawlsift.take_down(store, urls=second["url"], workers=1)
    assert first["id"] not in by_id(crawlsift.open_release(store, "blend").documents())


def test_the_list_finds_a_stale_mix_without_loading_numba(store):
    mix(store, sources="wiki")
    publish(store, "wiki", pages("wiki", 10))
    command = [sys.executable, "-X", "importtime", "-m", "crawlsift", "list", store]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "mix blend  wiki is now at version 2" in done.stdout
    assert "numba" not in done.stderr
