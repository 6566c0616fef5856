"""The corpus-wide pass over sentences, lines and long repeats."""

import random

import pytest

from corpus import by_id, make_parts_small, prose, run, write_rows

NOTICE = "We accept no blame. Prices may change daily. Read the small print first."
CHINESE = "本文仅代表作者观点。未经许可不得转载。如有侵权请联系删除。"
LINE = prose("line", 30)
CODE = "\n".join(f"    print('Step {n} is done. It went well. Carry on now.')" for n in range(5))
TABLE = "\n".join(f"Plan {n} is small. It is cheap. Buy it now. | {prose(n, 30)}" for n in range(3))


def sifted(folder, texts, **settings):
    rows = [{"id": name, "text": text} for name, text in texts.items()]
    overrides = {"dedup": {"sentences": "on", **settings}}
    release = run(write_rows(folder / "in.jsonl", rows), folder / "store", overrides=overrides)
    kept = {name: row["text"] for name, row in by_id(release.documents()).items()}
    return kept, by_id(release.ledger()), release.manifest.stages[-1].tallies


def around(passage, count=4):
    return {str(n): f"{prose(n)}.\n{passage}\n{prose(-n - 1, 20)} {n}." for n in range(count)}


@pytest.mark.parametrize("passage", [NOTICE, CHINESE, LINE, f"{LINE}. It is long. It is three."])
def test_a_recurring_passage_is_kept_once_and_its_characters_are_counted(tmp_path, passage):
    texts = around(passage)
    kept, _, tallies = sifted(tmp_path, texts)
    cut = [name for name in texts if kept[name] != texts[name]]
    assert len(cut) == 3
    assert all(kept[name] == texts[name].replace(f"{passage}\n", "") for name in cut)
    assert tallies == {"documents_cut": 3, "characters_cut": 3 * (len(passage) + 1)}


@pytest.mark.parametrize("passage", [CODE, TABLE, "We accept no blame. Prices may change daily."])
def test_code_tables_and_two_sentences_stay(tmp_path, passage):
    texts = around(passage)
    assert sifted(tmp_path, texts, long_repeats=50)[0] == texts


def test_a_refrain_stays_if_only_a_removed_copy_shares_it(tmp_path):
    song = f"{NOTICE}\n{prose(1)}.\n{NOTICE}"
    assert list(sifted(tmp_path, {"a": song, "b": song})[0].values()) == [song]


def test_a_document_left_too_short_is_rejected_unless_the_ledger_names_it(tmp_path):
    texts = {f"{n}": f"{prose(n, 25)}\n{LINE}" for n in range(6)}
    texts |= {f"{n}-copy": texts[f"{n}"] for n in range(3)}
    kept, removed, _ = sifted(tmp_path, texts)
    short = [row for row in removed.values() if row["reason"] == "repeated_passages"]
    assert len(short) >= 2
    assert all(
        (row["value"], row["limit"]) == (len(prose(int(row["id"]), 25)), 250) for row in short
    )
    assert all(row["duplicate_of"] in kept for row in removed.values() if row not in short)


def test_long_repeats_are_cut_only_when_asked_and_only_from_fifty_tokens(tmp_path):
    def planted(words):
        return {str(n): f"{prose(n)} {prose('pasted', words)} {prose(n + 9)}" for n in range(2)}

    assert sifted(tmp_path, planted(50))[0] == planted(50)
    assert sifted(tmp_path, planted(49), long_repeats=50)[0] == planted(49)
    kept = sifted(tmp_path, planted(50), long_repeats=50)[0]
    (cut,) = (int(name) for name in kept if kept[name] != planted(50)[name])
    assert kept[str(cut)] == f"{prose(cut)} {prose(cut + 9)}"


def test_a_detail_that_a_cut_brings_together_is_masked(tmp_path):
    texts = [
        f"{prose(n)}. Call +44 20 {prose('pasted', 50)} 7946 0958 {prose(n + 9)}" for n in range(2)
    ]
    texts[1] = texts[1].replace("+44 20", "+44 207").replace("7946 0958", "946 0959")
    overrides = {"filter.pii": "on", "dedup.long_repeats": 50}
    release = run(write_rows(tmp_path / "in.jsonl", texts), tmp_path / "store", overrides=overrides)
    assert sum("[PHONE]" in row["text"] for row in by_id(release.documents()).values()) == 1


def test_no_sentence_is_lost_and_neither_order_nor_partitioning_matters(tmp_path, monkeypatch):
    generator = random.Random(0)
    pool = [f"{prose(f'pool{n}', 6)}." for n in range(400)]
    texts = {}
    for number in range(200):
        start = generator.randrange(len(pool) - 8)
        texts[str(number)] = " ".join([f"{prose(number, 60)}.", *pool[start : start + 8]])
    expected = sifted(tmp_path / "whole", texts)[0]
    before, after = (" ".join(each.values()) for each in (texts, expected))
    assert len(after) < 0.8 * len(before)
    assert all(sentence in after for sentence in pool if sentence in before)
    make_parts_small(monkeypatch)
    assert sifted(tmp_path / "parts", dict(reversed(texts.items())))[0] == expected
    assert len(list(tmp_path.glob("parts/store/work/repeats/*"))) > 1


def test_a_document_that_cuts_leave_only_white_space_of_is_rejected(tmp_path):
    texts = {str(n): " " * (300 + n) + f"\n{LINE}\n" + "\u3000" * 100 for n in range(2)}
    kept, ledger, _ = sifted(tmp_path, texts, minhash="off")
    assert len(kept) == 1
    assert [(row["reason"], row["value"]) for row in ledger.values()] == [("repeated_passages", 0)]
