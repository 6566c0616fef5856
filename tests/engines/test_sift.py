"""`sift` against a run of the same rows."""

import logging

import pandas as pd
import pyarrow as pa
import pytest

import crawlsift
from corpus import by_id, run, write_rows
from crawlsift import CrawlsiftError, sift
from crawlsift.stages import extract
from sifted import EMAIL, PAGE, ROWS

ADDED = ["language", "language_score", "reason", "reason_value", "reason_limit"]


def test_it_gives_the_verdicts_and_the_text_of_a_run(tmp_path, monkeypatch):
    (tmp_path / "blocked.txt").write_text("blocked.example\n")
    overrides = {
        "dedup": "off",
        "extract.max_page_bytes": 20_000,
        "extract.blocklist.block": str(tmp_path / "blocked.txt"),
    }
    odd = [
        {"id": "blocked", "url": "https://www.blocked.example/a", "text": ROWS[0]["text"]},
        {"id": "large", "text": "word " * 5_000},
        {"id": "halved", "text": ROWS[0]["text"] + " An emoji was cut: \ud83d."},
        {"id": f"https://example.org/?to={EMAIL}", "text": ROWS[0]["text"]},
        {"id": "number", "text": 7},
    ]
    rows = [{"url": None} | row for row in (*ROWS, *odd)]
    release = run(
        write_rows(tmp_path / "in.jsonl", rows), tmp_path / "store", "default", overrides=overrides
    )
    published = by_id(release.documents()) | by_id(release.ledger())
    monkeypatch.setattr(extract, "_BATCH_ROWS", 4)

    sifted = sift(rows, overrides=overrides)

    assert sorted(row["id"] for row in sifted) == sorted(published)
    for given, row in zip(rows, sifted, strict=True):
        expected = published[row["id"]]
        assert row["id"] == given["id"] or EMAIL in given["id"]
        for name in ("url", "text", "reason", "reason_value", "reason_limit"):
            assert row[name] == expected.get(name.removeprefix("reason_")), name
        assert row["reason"] or row["language"] == expected["language"]
    assert len({row["reason"] for row in sifted}) >= 6
    assert EMAIL.partition("@")[0] not in str(sifted)
    assert "[EMAIL]" in sifted[0]["text"]


@pytest.mark.parametrize("kind", [pa.RecordBatch, pa.Table])
@pytest.mark.parametrize("strings", [pa.string(), pa.large_string(), pa.string_view()])
def test_arrow_keeps_its_kind_and_its_columns_and_has_one_schema(kind, strings):
    own = {"id": pa.int32(), "URL": strings, "Text": strings, "value": pa.list_(pa.float32())}
    rows = [
        {"id": number, "URL": row["url"], "Text": row["text"], "value": [number]}
        for number, row in enumerate(ROWS)
    ]
    given = kind.from_pylist(rows, pa.schema(own))

    sifted, expected = sift(given), sift(ROWS)

    assert type(sifted) is kind
    assert sifted.schema.names == [*own, *ADDED]
    assert sifted.select(list(own)).schema == given.schema
    assert sifted.select(["id", "value"]) == given.select(["id", "value"])
    for name in ("URL", "Text", *ADDED):
        assert sifted[name].to_pylist() == [row[name.lower()] for row in expected]
    assert sift(given[:0]).schema == sift(given[-1:]).schema == sifted.schema


def test_a_frame_keeps_its_index_and_types_and_is_not_changed():
    given = pd.DataFrame(ROWS, index=[7] * len(ROWS)).convert_dtypes().assign(count=3)
    before = given.copy()

    sifted = sift(given)

    pd.testing.assert_frame_equal(given, before)
    pd.testing.assert_frame_equal(sifted[["id", "count"]], given[["id", "count"]])
    as_rows = pa.Table.from_pandas(sifted.drop(columns="count"), preserve_index=False).to_pylist()
    assert as_rows == sift(ROWS)


def test_strings_stand_for_rows_of_text():
    texts = [row["text"] for row in ROWS]
    expected = sift([{"text": text} for text in texts])
    assert sift(texts) == sift(iter(texts)) == sift(pa.array(texts)).to_pylist() == expected
    assert pa.table(sift(pd.Series(texts))).to_pylist() == expected
    assert sift([]) == []


def test_html_is_extracted_and_never_handed_back():
    opted_out = PAGE.replace("<head>", '<head><meta name="robots" content="noai">')
    pages = [PAGE, PAGE.encode("utf-16"), opted_out, "<p> </p>", None]
    rows = [*({"html": page} for page in pages), {"html": opted_out, "text": ROWS[0]["text"]}]

    sifted = sift(rows)

    reasons = [row["reason"] for row in sifted]
    assert reasons == [None, None, "opt_out:noai", "no_text", "no_text", None]
    assert sifted[0] == sifted[1] == sift([crawlsift.extract_text(PAGE)])[0]
    assert EMAIL not in str(sifted)
    assert rows[0] == {"html": PAGE}


def test_a_url_in_bytes_is_masked_too():
    url = f"https://example.org/?to={EMAIL}".encode()
    rows = [
        {"id": b"\xff", "url": each, "text": ""} for each in (url, bytearray(url), url + b"\xff")
    ]
    sifted = sift(rows, overrides={"filter.language.keep": {"en", "zh"}})
    assert [row["url"] for row in sifted] == [*[b"https://example.org/?to=%5BEMAIL%5D"] * 2, None]
    assert {row["id"] for row in sifted} == {b"\xff"}


def test_a_recipe_is_read_once_and_its_dedup_is_said_to_be_left_out(tmp_path, caplog):
    recipe = tmp_path / "recipe.yaml"
    recipe.write_text("dedup: {minhash: {threshold: 0.9}}")
    with caplog.at_level(logging.WARNING):
        twice = sift(ROWS[:1] * 2, recipe)
        recipe.unlink()
        assert sift(ROWS[:1] * 2, recipe) == twice == sift(ROWS[:1]) * 2
    assert caplog.text.count("leaves out the recipe's dedup") == 1


@pytest.mark.parametrize(
    ("rows", "overrides", "message"),
    [
        ("One text.", {}, "not one str"),
        ({"text": ["A column."]}, {}, "not one dict"),
        ([pa.record_batch({"text": ["As Spark gives them."]})], {}, "series of RecordBatch"),
        ([{"content": "Text."}], {}, "need a column 'text' or 'html', and have: 'content'"),
        ([{"text": "One.", "Text": "Another."}], {}, "rename one"),
        ([{"text": "Text.", "reason": "mine"}], {}, "adds a column 'reason'"),
        (["Text."], ["filter.rules=off"], "overrides as a dict"),
        (["Text."], {"filter.pi": "off"}, "Did you mean 'filter.pii'"),
        (["Text."], {"filter.quality": {"model": "m", "top_share": 0.1}}, "min_score instead"),
    ],
)
def test_mistakes_are_refused(rows, overrides, message):
    with pytest.raises(CrawlsiftError, match=message):
        sift(rows, overrides=overrides)
