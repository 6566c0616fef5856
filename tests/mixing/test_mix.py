import shutil
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from tokenizers import Tokenizer, models, pre_tokenizers
from typer.testing import CliRunner

import crawlsift
from corpus import by_id, prose, rows_of
from crawlsift import CrawlsiftError
from crawlsift.cli import app
from crawlsift.stages.mix import balance, count, draw
from crawlsift.summaries.release import published
from mixes import estimate, mix, pages, publish, shares, split

EVERYTHING = {
    "sources": {"web": 2, "wiki": 1},
    "tokens": "150k",
    "languages": {"en": 60, "zh": 40},
    "tlds": {"edu": "25%", "ac.uk": "15%", "other": "60%"},
    "quality": {"0.5": 3, "0.1": 1},
    "site_cap": "3%",
    "max_copies": 3,
    "validation": "5%",
}


def in_small_parts(patch):
    patch.setattr("crawlsift.stages.partitions.PARTITION_BYTES", 200_000)
    patch.setattr("crawlsift.stages.partitions._PORTION_BYTES", 100_000)


@pytest.fixture(scope="module")
def blend(sources, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        in_small_parts(patch)
        return mix(shutil.copytree(sources, tmp_path_factory.mktemp("mix") / "store"), **EVERYTHING)


def origin(row):
    """The document of web that a row is, or is a duplicate of."""
    return row["id"].removeprefix("copy-").removeprefix("near-")


def test_every_share_and_the_budget_land_within_one_percent(blend):
    rows = split(blend)
    assert all(row["token_count"] == estimate(row["text"]) for row in rows)
    assert sum(row["token_count"] for row in rows) == pytest.approx(150_000, rel=0.01)
    found = {
        "sources": shares(rows, lambda row: row["source"]),
        "languages": shares(rows, lambda row: row["language"]),
        "tlds": shares(
            rows,
            lambda row: {"edu": "edu", "uk": "ac.uk"}.get(row["domain"].split(".")[-1], "other"),
        ),
        "quality": shares(rows, lambda row: "0.5" if row["quality_score"] >= 0.5 else "0.1"),
    }
    assert found == {
        "sources": pytest.approx({"web": 2 / 3, "wiki": 1 / 3}, rel=0.01),
        "languages": pytest.approx({"en": 0.6, "zh": 0.4}, rel=0.01),
        "tlds": pytest.approx({"edu": 0.25, "ac.uk": 0.15, "other": 0.6}, rel=0.01),
        "quality": pytest.approx({"0.5": 0.75, "0.1": 0.25}, rel=0.01),
    }
    assert min(row["quality_score"] for row in rows) >= 0.1
    for share in blend.manifest.mix.shares:
        assert share.result == pytest.approx(found[share.axis][share.name])
    assert f"40.00%    {found['languages']['zh']:.2%}" in published(blend)


def test_a_large_site_gets_its_cap_and_no_more(blend):
    sites = shares(split(blend), lambda row: row["domain"])
    assert 0.028 < sites["big.com"] == max(sites.values()) <= 0.03


def test_copies_are_numbered_and_limited(blend):
    copies = {}
    for row in split(blend):
        copies.setdefault(row["id"], []).append(row["copy"])
    assert {tuple(sorted(each)) for each in copies.values()} == {(0,), (0, 1), (0, 1, 2)}
    assert blend.manifest.mix.repeats == sum(len(each) - 1 for each in copies.values())


def test_every_source_document_is_a_row_with_its_lineage_or_is_in_the_ledger(blend):
    opened = [crawlsift.open_release(blend.store.address, name) for name in ("web", "wiki")]
    documents = {each.name: by_id(each.documents()) for each in opened}
    rows, ledger = rows_of(blend.documents()), rows_of(blend.ledger())
    for row in rows:
        source = documents[row["source"]][row["id"]]
        assert all(row[name] == source[name] for name in ("text", "url", "file_path", "offset"))
    fates = [row["id"] for row in rows if row["copy"] == 0] + [row["id"] for row in ledger]
    assert sorted(fates) == sorted([*documents["web"], *documents["wiki"]])
    assert {row["reason"].partition(":")[0] for row in ledger} == {
        *("exact_duplicate", "near_duplicate", "site_cap", "not_drawn"),
        *("language_not_in_mix", "quality_not_in_mix"),
    }
    assert blend.manifest.made_from == tuple(each.version.folder for each in opened)
    assert blend.verify() == []


def test_one_of_each_pair_of_duplicates_across_releases_goes(blend):
    lost = [row for row in rows_of(blend.ledger()) if row["stage"] == "dedup"]
    kinds = Counter(row["reason"].partition(":")[0] for row in lost)
    assert kinds == {"exact_duplicate": 40, "near_duplicate": 40}
    assert all(origin(row) == origin({"id": row["duplicate_of"]}) for row in lost)
    survivors = {row["duplicate_of"] for row in lost}
    assert all(row["duplicate_count"] == (row["id"] in survivors) for row in split(blend))
    (fate,) = crawlsift.explain(blend.store.address, lost[0]["id"], "blend")
    assert fate.survivor.id == lost[0]["duplicate_of"]


def test_validation_shares_nothing_with_training_and_has_its_shares(blend):
    held_out = split(blend, "validation")
    names = list(map(origin, held_out))
    assert len(set(names)) == len(names)
    assert set(names).isdisjoint(map(origin, split(blend)))
    assert sum(row["token_count"] for row in held_out) == pytest.approx(7_500, rel=0.03)
    assert shares(held_out, lambda row: row["language"])["zh"] == pytest.approx(0.4, rel=0.03)


def test_rows_are_shuffled_across_all_files(blend):
    rows = split(blend)
    assert len(blend.splits()["train"]) > 3
    for tenth in np.array_split([row["source"] == "wiki" for row in rows], 10):
        assert 0.2 < tenth.mean() < 0.5
    assert abs(np.corrcoef(range(len(rows)), [row["offset"] for row in rows])[0, 1]) < 0.1
    assert sum(a["id"] == b["id"] for a, b in pairwise(rows)) < 5


def test_datasets_loads_both_splits_and_the_ledger(blend, tmp_path):
    import datasets

    loaded = datasets.load_dataset(blend.location, cache_dir=tmp_path)
    assert {name: list(rows["id"]) for name, rows in loaded.items()} == {
        name: [row["id"] for row in split(blend, name)] for name in ("train", "validation")
    }
    ledger = datasets.load_dataset(blend.location, "ledger", split="train", cache_dir=tmp_path)
    assert len(ledger) == blend.manifest.rejected


def test_the_bytes_depend_on_the_seed_and_not_on_the_workers(store, sources, tmp_path, monkeypatch):
    monkeypatch.setattr(draw, "_FEWEST_FILE_BYTES", 300_000)
    settings = EVERYTHING | {"augment": {"delete_words": 0.1, "splice_documents": 0.2}}
    alone = mix(store, **settings)
    together = mix(shutil.copytree(sources, tmp_path / "other"), workers=2, **settings)
    assert together.version.manifest == alone.version.manifest
    reseeded = mix(store, **settings, seed=1)
    assert {row["id"] for row in split(reseeded)} != {row["id"] for row in split(alone)}


def test_the_command_without_a_budget_takes_every_document_once(store, tmp_path):
    (file := tmp_path / "blend.yaml").write_text("sources: web")
    options = ["--store", str(store), "--name", "all", "--set", "sources=w*", "--workers", "1"]
    assert (
        "Published all, version 1" in CliRunner().invoke(app, ["mix", str(file), *options]).output
    )
    release = crawlsift.open_release(store, "all")
    assert release.manifest.mix.repeats == 0
    assert release.manifest.documents == 1500 + 400


def test_a_share_is_filled_without_repeats_while_it_can_be(store):
    rows = split(mix(store, sources="web", tokens="120k", languages={"en": 1, "de": 1}))
    most = {code: max(r["copy"] for r in rows if r["language"] == code) for code in ("en", "de")}
    assert most == {"en": 0, "de": 1}


def test_documents_that_had_duplicates_can_be_favoured(tmp_path):
    rows = [row | {"duplicate_count": 3 * (n % 2)} for n, row in enumerate(pages("a", 1000))]
    publish(tmp_path / "store", "a", rows)
    drawn = split(mix(tmp_path / "store", sources="a", tokens="60k", duplicate_power=1))
    assert shares(drawn, lambda row: row["duplicate_count"])[3] == pytest.approx(0.8, abs=0.04)


def test_a_tokenizer_counts_once_whatever_the_weights(store, tmp_path, monkeypatch):
    tokenizer = Tokenizer(models.WordLevel({"<end>": 0, "?": 1}, unk_token="?"))
    tokenizer.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    tokenizer.save(str(tmp_path / "words.json"))
    settings = {
        "sources": "web",
        "tokens": "30k",
        "tokenizer": "words.json",
        "end_of_text": "<end>",
    }
    mix(store, **settings)
    monkeypatch.setattr(count.Count, "work", lambda *_: pytest.fail("Counted again."))
    rows = split(
        mix(store, **settings, languages={"en": 1, "zh": 1}, augment={"delete_words": 0.2})
    )
    assert all(row["token_count"] == len(row["text"].split()) + 1 for row in rows)
    assert sum(row["token_count"] for row in rows) == pytest.approx(24_000, rel=0.03)


def test_augmentation_spares_validation_and_records_its_splices(store):
    release = mix(store, sources="wiki", validation="10%", augment={"splice_documents": 0.5})
    originals = by_id(crawlsift.open_release(store, "wiki").documents())
    for row in split(release, "validation"):
        assert (row["text"], row["spliced_id"]) == (originals[row["id"]]["text"], None)
    rows = split(release)
    spliced = [row for row in rows if row["spliced_id"]]
    assert len(spliced) / len(rows) == pytest.approx(0.5, abs=0.1)
    assert {row["spliced_id"] for row in spliced} <= {row["id"] for row in rows}
    for row in rows:
        end = originals[row["spliced_id"] or row["id"]]
        assert (row["text"].split()[-1], row["language"]) == (
            end["text"].split()[-1],
            end["language"],
        )


def test_details_that_augmentation_brings_together_are_masked(tmp_path):
    texts = [f"{prose(n, 20)} call +44 20 7946 or 0958 {prose(-n, 20)}" for n in range(1, 100)]
    publish(tmp_path / "store", "a", texts, **{"filter.pii": "on"})
    release = mix(tmp_path / "store", sources="a", augment={"delete_words": 0.3})
    assert "no_unmasked_details" in [check.name for check in release.manifest.validation.checks]
    assert not any("+44 20 7946 0958" in row["text"] for row in split(release))
    assert any("[PHONE]" in row["text"] for row in split(release))


def test_releases_whose_ids_and_columns_differ_or_collide_go_together(store):
    publish(store, "plain", [{"id": f"wiki-{n}", "text": prose(n)} for n in range(50)])
    rows = split(mix(store, sources=["wiki", "plain"], site_cap="30%", validation="off"))
    plain = [row for row in rows if row["source"] == "plain"]
    assert len({row["id"] for row in plain}) == 50
    assert {row["quality_score"] for row in plain} == {None}


def test_a_row_that_is_there_twice_blocks_the_release(store, monkeypatch):
    addressed = draw.Draw._addressed

    def twice(self, rows, lots, copy):
        return addressed(self, rows, lots, 0)

    monkeypatch.setattr(draw.Draw, "_addressed", twice)
    with pytest.raises(CrawlsiftError, match="unique_ids"):
        mix(store, sources="wiki", tokens="100k")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"sources": "webb"}, "There is no release 'webb'.* has web, wiki"),
        ({"name": "wiki"}, "'wiki' is a release, and no mix"),
        ({"languages": {"eng": 1}}, "No source has a document in 'eng'. Their languages are en, "),
        ({"tokens": "1B"}, r"budget is 1,000,000,000 tokens, but the sources hold at most \d"),
        ({"dedup": "off"}, "set validation=off too"),
        ({"tlds": ["gov"]}, "No document of the sources is in"),
        ({"validation": "60%"}, "too few to set"),
        (
            {"tlds": {"edu": 9, "other": 1}, "tokens": "200k"},
            r"tlds.edu needs 90%, or 180,000 tokens, but the sources hold [\d,]+, or [\d,]+ in 4",
        ),
        ({"tlds": {"gov": 1, "other": 9}}, "tlds.gov needs 10%.* hold 0.\nNo budget meets"),
        ({"site_cap": "0.1%"}, "of which a site_cap of 0.1% leaves"),
        ({"tokens": 120, "languages": {"en": 1, "zh": 99}}, "holds only about 1 doc"),
    ],
)
def test_what_cannot_be_done_is_said_before_any_text_is_moved(
    store, monkeypatch, settings, message
):
    monkeypatch.setattr(draw.Draw, "work", lambda *_: pytest.fail("Too late."))
    with pytest.raises(CrawlsiftError, match=message):
        mix(store, **{"sources": "web"} | settings)


def test_the_budget_that_a_refusal_offers_can_be_met(store):
    settings = {"sources": "web", "tlds": {"edu": 9, "other": 1}}
    with pytest.raises(CrawlsiftError) as refusal:
        mix(store, **settings, tokens="200k")
    offered = str(refusal.value).partition("with about ")[2].split()[0]
    assert mix(store, **settings, tokens=offered).manifest.mix.tokens > 100_000


def test_targets_that_are_possible_alone_but_not_together_are_explained(store, monkeypatch):
    publish(store, "french", pages("french", 200, ["fr"]))
    monkeypatch.setattr(balance.Tally, "work", lambda *_: pytest.fail("Too late."))
    message = "languages.fr needs 50%.* only 0 can come from outside sources.french, .* to 2,000"
    with pytest.raises(CrawlsiftError, match=message):
        mix(store, sources={"web": 9, "french": 1}, languages={"en": 1, "fr": 1}, tokens="20k")


def test_indexes_must_agree(store):
    publish(store, "coarse", pages("web", 20), **{"dedup.minhash.shingle": 3})
    with pytest.raises(CrawlsiftError, match=r"shingle is 3 and 5\..* set dedup=exact"):
        mix(store, sources=["coarse", "web"])
    lost = rows_of(mix(store, sources=["coarse", "web"], dedup="exact").ledger())
    assert {row["reason"].partition(":")[0] for row in lost} == {"exact_duplicate"}
    publish(store, "raw", pages("raw", 20), dedup="off")
    with pytest.raises(CrawlsiftError, match="'raw': it was made without dedup"):
        mix(store, sources="raw")
    with pytest.raises(CrawlsiftError, match="no source has a quality_score"):
        mix(store, sources="coarse", quality={"0.5": 1})


def test_a_mix_is_no_source(blend):
    store = blend.store.root
    with pytest.raises(CrawlsiftError, match="'blend' is a mix"):
        mix(store, name="second", sources="blend")
    assert list(mix(store, name="second", sources="*").manifest.mix.sources) == ["web", "wiki"]
