import gzip
import json
import random

import pytest

from corpus import by_id, edited, jaccard, make_parts_small, prose, run, write_rows


def deduplicated(folder, texts, **options):
    rows = [{"id": name, "text": text} for name, text in texts.items()]
    release = run(write_rows(folder / "in.jsonl", rows), folder / "store", **options)
    return by_id(release.documents()), by_id(release.ledger()), release


def verdicts(kept, removed):
    return (
        {name: row["duplicate_count"] for name, row in kept.items()},
        {name: (row["reason"], row["duplicate_of"], row["value"]) for name, row in removed.items()},
    )


@pytest.fixture(scope="module")
def tangle():
    """Chains of edits, each link with exact copies, among unrelated texts."""
    texts = {f"alone{seed}": prose(seed) for seed in range(1000, 1100)}
    for seed in range(12):
        for step in range(14):
            text = edited(prose(seed), range(5, 5 + 20 * step, 10))
            texts |= {f"chain{seed}-{step}-{copy}": text for copy in range(1 + step % 3)}
    return texts


def test_each_removed_document_is_like_the_survivor_that_it_names(tmp_path, tangle):
    kept, removed, _ = deduplicated(tmp_path, tangle)
    assert sorted([*kept, *removed]) == sorted(tangle)
    assert {row["reason"] for row in removed.values()} == {"exact_duplicate", "near_duplicate"}
    for name, row in removed.items():
        survivor = kept[row["duplicate_of"]]["text"]
        assert (row["reason"] == "exact_duplicate") == (tangle[name] == survivor)
        assert jaccard(tangle[name], survivor) > 0.65
        assert row["reason"] == "exact_duplicate" or row["value"] >= row["limit"] == 0.8
    assert len({row["text"] for row in kept.values()}) == len(kept)
    for name, row in kept.items():
        assert row["duplicate_count"] == sum(r["duplicate_of"] == name for r in removed.values())


def test_neither_order_nor_partitioning_changes_a_verdict(tmp_path, tangle, monkeypatch):
    *expected, _ = deduplicated(tmp_path / "whole", tangle)
    make_parts_small(monkeypatch)
    shuffled = dict(random.Random(0).sample(list(tangle.items()), len(tangle)))
    *found, release = deduplicated(tmp_path / "parts", shuffled)
    assert len(release.manifest.files_in("ledger")) > 3
    assert len(list((tmp_path / "parts/store/work/match").iterdir())) > 3
    assert verdicts(*found) == verdicts(*expected)


def test_candidates_below_the_threshold_stay(tmp_path):
    texts = {"a": prose(1), "b": edited(prose(1), range(5, 165, 10))}
    assert 0.5 < jaccard(*texts.values()) < 0.6
    kept, *_ = deduplicated(tmp_path, texts, overrides={"dedup.minhash.bands": 128})
    assert len(kept) == 2
    kept, *_ = deduplicated(tmp_path, texts, overrides={"dedup.minhash.threshold": 0.4})
    assert len(kept) == 1


def test_texts_shorter_than_a_shingle_are_duplicates_only_if_equal(tmp_path):
    texts = dict(enumerate(["C++", "C#", "你好", "再见", "!!!", "???", "你好"]))
    kept, removed, _ = deduplicated(tmp_path, texts)
    assert len(kept) == 6
    assert [row["reason"] for row in removed.values()] == ["exact_duplicate"]


def test_character_shingles_see_past_other_word_breaks(tmp_path):
    texts = {"a": prose(1), "b": prose(1).replace(" ", "", 150)}
    assert len(deduplicated(tmp_path, texts)[0]) == 2
    assert len(deduplicated(tmp_path, texts, overrides={"dedup.minhash.unit": "character"})[0]) == 1


def test_without_minhash_only_exact_copies_go(tmp_path):
    texts = {"a": prose(1), "b": prose(1), "c": edited(prose(1), [5])}
    kept, *_ = deduplicated(tmp_path, texts, overrides={"dedup.minhash": "off"})
    assert sorted(row["duplicate_count"] for row in kept.values()) == [0, 1]


@pytest.mark.parametrize("name", ["web-en", "wikipedia-zh"])
def test_real_texts_with_planted_edits(data, tmp_path, name):
    with gzip.open(data / f"text/{name}.jsonl.gz") as lines:
        originals = [text for line in lines if len(text := json.loads(line)["text"]) > 400][:600]
    texts = {}
    for number, text in enumerate(originals):
        cut = int(len(text) * (0.96 if number % 2 else 0.55))
        texts |= {f"{number}a": text, f"{number}b": text[:cut]}
    kept, removed, _ = deduplicated(tmp_path, texts)
    close = [
        n for n in range(1, len(originals), 2) if jaccard(texts[f"{n}a"], texts[f"{n}b"]) > 0.9
    ]
    assert len(close) > 200
    assert sum(f"{n}a" in kept and f"{n}b" in kept for n in close) <= len(close) / 100
    assert all(jaccard(texts[n], texts[row["duplicate_of"]]) > 0.65 for n, row in removed.items())
