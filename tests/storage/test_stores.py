"""What every kind of store promises."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

from crawlsift.errors import CrawlsiftError
from crawlsift.storage import shuffle
from crawlsift.storage.files import DamagedFileError, File
from crawlsift.storage.folder import Folder
from crawlsift.storage.patterns import glob
from crawlsift.storage.sources import open_store


@pytest.fixture(params=["folder", "moto", pytest.param("seaweedfs", marks=pytest.mark.servers)])
def store(request, tmp_path):
    if request.param == "folder":
        return open_store(tmp_path / "store")
    fixture = "bucket" if request.param == "moto" else "seaweed_bucket"
    return open_store(f"{request.getfixturevalue(fixture)}/some/prefix/")


def test_files_are_written_read_and_deleted(store):
    assert store.get("a/b") is None
    assert store.entry("a/b") is None
    store.put("a/b", memoryview(b"0123456789"))
    assert store.get("a/b") == b"0123456789"
    assert store.get("a/b", range(2, 5)) == b"234"
    assert store.get("a/b", range(8, 15)) == b"89"
    assert store.get("a/b", range(12, 15)) == b""
    assert store.entry("a/b").size == 10
    store.delete("a/b")
    assert store.get("a/b") is None


def test_the_stamp_follows_the_content(store):
    store.put("a", b"one")
    before = store.entry("a").stamp
    assert store.entry("a").stamp == before
    store.put("a", b"two")
    assert store.entry("a").stamp != before


def test_no_concurrent_update_is_lost(store):
    def append(letter):
        open_store(store.address).update("log", lambda old: (old or b"") + letter)

    letters = [bytes([letter]) for letter in b"abcdefgh"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, letters))
    assert sorted(store.get("log")) == sorted(b"abcdefgh")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("*.gz", ["a.gz"]),
        ("*/*.gz", ["x/b.gz", "xy/e.gz"]),
        ("**/*.gz", ["a.gz", "x/b.gz", "x/y/c.gz", "xy/e.gz"]),
        ("x/**", ["x/b.gz", "x/d.txt", "x/y/c.gz"]),
        ("x/.*", ["x/.hidden.gz"]),
        ("nothing/*", []),
    ],
)
def test_patterns_match_as_in_a_shell(store, pattern, expected):
    for key in ("a.gz", "x/b.gz", "x/y/c.gz", "x/d.txt", "xy/e.gz", "x/.hidden.gz"):
        store.put(key, b"-")
    assert sorted(entry.key for entry in glob(store, pattern.split("/"))) == expected


def test_a_changed_file_is_never_read(store):
    file = File.write(store, "a", b"right")
    store.put("a", b"wrong")
    with pytest.raises(DamagedFileError, match="does not match its checksum"):
        file.read(store)


def test_shuffle_files_are_read_by_partition_and_checked(store):
    schema, files = pa.schema([("n", pa.int64())]), {}
    for key, partitions in {"a": ([1, 2], [], [3]), "b": ([4], [], [])}.items():
        data, files[key] = shuffle.pack(pa.record_batch([n], schema=schema) for n in partitions)
        store.put(key, data)
    written = shuffle.Shuffle(files)

    def read(slices):
        return shuffle.gather(store, slices, schema)["n"].to_pylist()

    assert [read(written.slices(partition)) for partition in range(3)] == [[1, 2, 4], [], [3]]
    assert [*map(read, written.joined(1))] == [[1, 2, 4], [3]]
    assert [*map(read, written.joined(10_000))] == [[1, 2, 3, 4]]
    store.put("b", data[:-1] + b"?")
    with pytest.raises(DamagedFileError):
        read(written.slices(0))


def test_a_killed_update_leaves_nothing_that_outlasts_the_next(tmp_path):
    dying = """if True:
        import os, sys
        from crawlsift.storage.folder import Folder
        os.fsync = lambda _: os._exit(1)
        Folder(sys.argv[1]).update("a", lambda _: b"lost")
    """
    subprocess.run([sys.executable, "-c", dying, tmp_path], check=False)
    assert len(list(tmp_path.glob("*.draft"))) == 1
    assert open_store(tmp_path).update("a", lambda old: old or b"new") == b"new"
    assert list(tmp_path.glob("*.draft")) == []


def test_a_file_that_goes_while_it_is_listed_is_not_there(tmp_path, monkeypatch):
    def remove_and_describe(self, path):
        path.unlink()
        return describe(self, path)

    def racing():
        (store := Folder(tmp_path)).put("a/b", b"")
        return store

    describe = Folder._describe
    monkeypatch.setattr(Folder, "_describe", remove_and_describe)
    assert racing().children("a") == ([], [])
    assert racing().entry("a/b") is None
    assert list(racing().walk("a")) == []


def test_a_missing_bucket_is_an_error_and_not_an_empty_store(bucket):
    with pytest.raises(CrawlsiftError, match="no such bucket"):
        open_store(f"{bucket}-missing").get("a")


def test_other_schemes_are_not_taken_for_folders():
    with pytest.raises(CrawlsiftError, match="neither a folder nor an s3://"):
        open_store("gs://bucket/store")


def test_an_s3_address_that_went_through_a_path_is_not_taken_for_a_folder():
    with pytest.raises(CrawlsiftError, match="lacks a slash"):
        open_store(Path("s3://bucket/store"))


def test_an_endpoint_without_a_scheme_is_named(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL", "127.0.0.1:1")
    with pytest.raises(CrawlsiftError, match="AWS_ENDPOINT_URL"):
        open_store("s3://bucket").get("a")
