"""What users stored with a release opens, whole, in every later one. A newer format is refused.

If a change breaks one of these, mend the change: the stores are never made again.
"""

import json
import shutil

import pytest

import crawlsift
from corpus import by_id, rows_of, run, write_rows
from crawlsift.errors import CrawlsiftError
from crawlsift.loading import Blocks, Stream
from crawlsift.storage.files import sha256
from make_kept_store import KEPT_STORES, NEWS, SYNTHESIS, contents, loaders, next_batch
from mixes import mix

MASKED = "https://hall.example/repair-cafe?from=reader%40example.com"
TIDES = "https://coast.example/two-tides-a-day"


@pytest.fixture(params=["0.1.0"])
def kept(request, tmp_path):
    shutil.unpack_archive(KEPT_STORES / f"{request.param}.zip", tmp_path / "kept")
    return tmp_path / "kept"


@pytest.fixture
def store(kept):
    return kept / "store"


@pytest.fixture
def expected(kept):
    return json.loads((kept / "expected.json").read_text())


def copies_of(release):
    """Of each document, an exact copy and a near one."""
    for row in rows_of(release.documents()):
        yield {"id": f"exact {row['id']}", "text": row["text"]}
        yield {"id": f"near {row['id']}", "text": f"{row['text']} More."}


def test_every_version_verifies_reads_and_explains(store, expected):
    releases = crawlsift.list_releases(store)
    assert {str(each): contents(each) for each in releases} == expected["releases"]
    for release in releases:
        assert release.verify() == []
        for row in rows_of(release.documents())[::3] + rows_of(release.ledger())[::3]:
            for asked in (row["id"], row["url"]):
                fates = crawlsift.explain(store, asked, release.name, release.version.number)
                assert (row["id"], row.get("reason")) in [(f.id, f.reason) for f in fates]
    assert [fate.release for fate in crawlsift.explain(store, MASKED)] == ["blend", "main"]


def test_pages_are_taken_down_from_every_kind_of_release(store):
    rewritten = rows_of(crawlsift.open_release(store, "qa").documents())[0]
    domains = {"coast.example", "kitchen.example", rewritten["domain"]}
    before = {each.name: rows_of(each.documents()) for each in crawlsift.list_releases(store)}
    amended = crawlsift.take_down(store, domains=list(domains), urls=MASKED, workers=1)
    assert crawlsift.collect_garbage(store, remove=True).still_held == []
    assert [each.name for each in amended] == list(before)
    for release in amended:
        left = [r for r in before[release.name] if r["domain"] not in {*domains, "hall.example"}]
        assert (rows_of(release.documents()), release.verify()) == (left, [])


def test_a_run_is_deduplicated_against_it_and_honours_its_takedowns(store, tmp_path):
    old = crawlsift.open_release(store)
    gone = ["https://www.sky.example/new", "https://garden.example/compost"]
    rows = [*copies_of(old), *({"id": url, "url": url, "text": url} for url in gone), "New."]
    inputs = write_rows(tmp_path / "in.jsonl", rows)
    new = run(inputs, store, name="new", overrides={"dedup.against": "main"})
    fates = {key: (row["reason"], row["duplicate_of"]) for key, row in by_id(new.ledger()).items()}
    assert fates == dict.fromkeys(gone, ("takedown", None)) | {
        f"{kind} {key}": (f"{kind}_duplicate:main", key)
        for key in by_id(old.documents())
        for kind in ("exact", "near")
    }


def test_its_stream_goes_on_with_its_own_recipe(store, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    old = crawlsift.open_release(store, "CC-NEWS")
    names, rows = ["sample-00000.warc.gz", "later.jsonl"], list(copies_of(old))
    for name in names:
        write_rows(tmp_path / NEWS / name, rows)
    (tmp_path / NEWS / "warc.paths.gz").write_text("\n".join(f"{NEWS}/{name}" for name in names))
    (recipe := tmp_path / "recipe.yaml").write_text(json.dumps(old.manifest.recipe))
    options = {"overrides": {"discover.base": str(tmp_path)}, "to_end": True, "skip_lost": True}
    new = crawlsift.stream("CC-NEWS", store, recipe=recipe, workers=1, **options)
    assert new.manifest.pages == old.manifest.pages + len(rows)
    assert new.manifest.stages[-1].rejected == dict.fromkeys(
        ["exact_duplicate", "near_duplicate"], old.manifest.documents
    )


def test_its_answers_are_not_asked_for_again(store):
    found = crawlsift.estimate_synthesis(store, workers=1, **SYNTHESIS)
    assert found.requests == 0 < found.stored


def test_its_exports_verify_and_training_resumes_from_its_checkpoints(kept, expected):
    exports = kept / "exports"
    kinds = [record.file_format for record in crawlsift.list_exports(kept / "store")]
    assert [crawlsift.open_export(exports / kind).verify() for kind in kinds] == [[], []]
    for loader, (state, batch) in zip(loaders(exports), expected["checkpoints"], strict=True):
        loader.load_state_dict(state)
        assert next_batch(iter(loader)) == batch


def test_a_release_and_an_export_are_told_apart(kept, store):
    release, export = crawlsift.open_release(store), crawlsift.open_export(kept / "exports/tokens")
    assert len(Blocks(export, 8)) == len(Blocks(export.location, 8))
    with pytest.raises(CrawlsiftError, match="is not an export"):
        Stream(release)
    with pytest.raises(CrawlsiftError, match="no folder 'train', only data, data/en, data/zh"):
        release.paths("train")
    with pytest.raises(CrawlsiftError, match="is a file"):
        crawlsift.export(store, kept / "expected.json", format="jsonl", workers=1)


def test_a_newer_format_is_refused(kept, store, expected):
    def refused():
        return pytest.raises(CrawlsiftError, match=r"newer format, 99, .* upgrade crawlsift")

    def renumber(path, before=b'{\n  "format": '):
        """With the checksum that a pointer has of it."""
        old = path.read_bytes()
        path.write_bytes(new := old.replace(before + b"1", before + b"99"))
        for pointer in store.glob("releases/*/current.json"):
            pointer.write_text(pointer.read_text().replace(sha256(old), sha256(new)))

    with refused():
        loaders(kept / "exports")[0].load_state_dict(expected["checkpoints"][0][0] | {"format": 99})
    renumber(kept / "exports/tokens/manifest.json")
    with refused():
        crawlsift.open_export(kept / "exports/tokens")
    renumber(next(store.glob("exports/*.json")))
    with refused():
        crawlsift.list_exports(store)
    (store / "answers/v1").rename(store / "answers/v99")
    with refused():
        crawlsift.collect_garbage(store)

    version = crawlsift.open_release(store).version
    renumber(store / version.manifest.key, b'"index": {\n    "format": ')
    with refused():
        run("sample", store, name="new", overrides={"dedup.against": "main"})
    with refused():
        mix(store, sources=["main"])
    renumber(store / version.profile.key)
    with refused():
        crawlsift.explain(store, TIDES)
    renumber(store / version.manifest.key)
    with refused():
        crawlsift.open_release(store).documents()
