"""Each expectation is shown to block a release, by bad input or by a fault planted upstream."""

import pyarrow as pa
import pytest

import crawlsift
from corpus import run, write_rows
from crawlsift.documents import DOCUMENTS, with_columns
from crawlsift.errors import CrawlsiftError
from crawlsift.stages.dedup import write

SECRET = "Write to someone.private@example.org about the harbour tides and the morning ferry."
TEXTS = [
    "The ferry leaves the harbour every morning, unless the wind is too strong for the crossing.",
    "A second boat carries the post and the groceries to the smaller islands twice a week.",
]
LIGHT = {"filter.rules": "off", "filter.language.keep": "en"}


def blocked(tmp_path, rows=TEXTS, **overrides):
    store = tmp_path / "store"
    with pytest.raises(CrawlsiftError, match="Validation failed") as failure:
        run(write_rows(tmp_path / "in.jsonl", rows), store, "default", overrides=LIGHT | overrides)
    assert crawlsift.list_releases(store) == []
    assert not (store / "releases").exists()
    return str(failure.value)


def unmet(message):
    return [line.split()[0] for line in message.splitlines() if line.startswith("  ")]


def replacing(**values):
    return lambda rows: with_columns(
        rows, **{k: pa.array([v] * len(rows), DOCUMENTS.field(k).type) for k, v in values.items()}
    )


@pytest.mark.parametrize(
    ("fault", "expected"),
    [
        (lambda rows: rows.slice(1), "every_page_accounted_for"),
        (replacing(text=" \n"), "no_empty_text"),
        (replacing(text=SECRET), "no_unmasked_details"),
        (
            replacing(url="https://example.org/?to=someone.private@example.org"),
            "no_unmasked_details",
        ),
        (
            lambda rows: with_columns(rows, id=["a", "someone.private@example.org"]),
            "no_unmasked_details",
        ),
        (replacing(language="de"), "languages"),
        (replacing(language_score=0.01), "language_score"),
        (replacing(id=None), "ids_present"),
    ],
)
def test_a_fault_in_the_written_files_blocks_the_release(tmp_path, monkeypatch, fault, expected):
    by_language = write._by_language
    monkeypatch.setattr(write, "_by_language", lambda rows: by_language(fault(rows)))
    message = blocked(tmp_path)
    assert unmet(message) == [expected]
    (report,) = tmp_path.glob("store/work/checkpoint/*/validation/index.html")
    assert str(report) in message
    assert "Failed" in report.read_text()
    assert "someone.private" not in message + report.read_text()


def test_another_schema_blocks_the_release(tmp_path, monkeypatch):
    by_language = write._by_language
    schema = DOCUMENTS.remove(DOCUMENTS.get_field_index("domain"))
    monkeypatch.setattr(write, "_by_language", lambda rows: by_language(rows.select(schema.names)))
    assert unmet(blocked(tmp_path)) == ["schema"]


def test_a_repeated_id_blocks_the_release(tmp_path):
    message = blocked(tmp_path, [{"id": 1, "text": text} for text in TEXTS])
    assert unmet(message) == ["unique_ids"]
    assert "One such id is '1'. Set extract.new_ids=true" in message
    release = run(tmp_path / "in.jsonl", tmp_path / "store", overrides={"extract.new_ids": True})
    assert release.manifest.documents == 2


def test_length_bounds_block_the_release_and_say_what_was_found(tmp_path):
    message = blocked(tmp_path, validation={"min_characters": 88, "max_characters": 89})
    assert unmet(message) == ["min_length", "max_length"]
    assert f"Found: {len(TEXTS[0])}." in message


def test_data_docs_are_published_without_text_or_outside_references(tmp_path):
    run(write_rows(tmp_path / "in.jsonl", TEXTS), tmp_path / "store", "default", overrides=LIGHT)
    (report,) = tmp_path.glob("store/releases/main/*/validation/index.html")
    page = report.read_text()
    assert "Succeeded" in page
    assert "add up to the 2 pages read" in page
    assert f">{len(TEXTS[0])}<" in page
    assert not any(word in page for word in ("ferry", "groceries", "http", "<script"))
