import gzip
import hashlib
import json
import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from opencc import OpenCC

import crawlsift
from corpus import rows_of, run, write_rows
from crawlsift.steps.classifier import Quality
from graded_text import as_wikitext, batch, text, texts, write_sides

GERMAN = "Der Fluss entspringt in den Bergen und erreicht nach einem langen Weg das Meer. " * 20
UNSEEN = range(100, 110)


def train(good, crawl, store, **options):
    return crawlsift.train_classifier(good, store, crawl=crawl, **{"workers": 1} | options)


def scores(classifier, texts, language=None):
    outcome = Quality(model=classifier.address)(batch(texts, language))
    return np.array(outcome.columns["quality_score"])


def outranks(one, other):
    return (one[:, None] > other).mean()


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    return write_sides(tmp_path_factory.mktemp("sides"))


@pytest.fixture(scope="module")
def classifier(sides, tmp_path_factory):
    return train(*sides, tmp_path_factory.mktemp("store"))


def test_the_model_is_stored_under_its_digest_beside_its_report(classifier):
    model = Path(classifier.address)
    report = json.loads(model.with_suffix(".json").read_text())
    assert hashlib.sha256(model.read_bytes()).hexdigest() == report["sha256"]
    assert (model.parent.name, model.stem) == ("models", report["sha256"][:24])
    assert (report["format"], list(report["languages"])) == (1, ["en", "zh"])
    for accuracy in (report["overall"], *report["languages"].values()):
        assert min(accuracy["precision"], accuracy["recall"]) > 0.95
    assert model.stat().st_size < 20 << 20


def test_the_seed_decides_the_model_and_the_store_and_workers_do_not(
    classifier, sides, bucket, tmp_path
):
    remote = train(*sides, bucket, workers=2)
    assert remote.address.startswith(f"{bucket}/models/")
    assert remote.report == classifier.report
    assert train(*sides, tmp_path, seed=1).report.sha256 != classifier.report.sha256


@pytest.mark.parametrize("language", ["en", "zh"])
def test_good_text_outscores_poor_text_however_long(classifier, language):
    for sentences in (4, 40, 400):
        assert scores(classifier, texts(language, "good", UNSEEN, sentences)).min() > 0.8
        assert scores(classifier, texts(language, "poor", UNSEEN, sentences)).max() < 0.2


def test_keywords_from_good_text_score_badly(classifier):
    keywords = re.findall(r"\w{5,}", text("en", "good", 100))
    assert scores(classifier, [", ".join(random.Random(0).sample(keywords, 100))]) < 0.2


def test_a_language_that_the_model_never_saw_gets_no_score_and_is_kept(classifier):
    step = Quality(model=classifier.address, min_score=0.5)
    outcome = step(batch([GERMAN, text("zh", "poor", 100), "***"]))
    assert outcome.columns["quality_score"].is_null().to_pylist() == [True, False, False]
    assert outcome.rejections[0].rows.tolist() == [False, True, True]
    assert len(step(batch([])).columns["quality_score"]) == 0


def test_sides_that_differ_only_in_format_length_and_language_cannot_be_told_apart(tmp_path):
    good = [as_wikitext(own) for own in texts("en", "good", range(50), 100)]
    good += [OpenCC("s2t").convert(own) for own in texts("zh", "good", range(30), 100)]
    crawl = [text("en", "good", seed, 10 + seed % 15) for seed in range(100, 300)]
    crawl += [text("zh", "good", seed, 10 + seed % 15) for seed in range(100, 500)]
    files = write_rows(tmp_path / "good.jsonl", good), write_rows(tmp_path / "crawl.jsonl", crawl)
    languages = train(*files, tmp_path / "store").report.languages
    assert [own.precision for own in languages.values()] == pytest.approx([0.5, 0.5], abs=0.12)


def test_the_command_trains_against_a_release_and_prints_a_setting_that_works(sides, tmp_path):
    good, poor = sides
    store = tmp_path / "a store"
    run(poor, store, recipe="extract")
    german = write_rows(tmp_path / "german.jsonl", [GERMAN])
    command = [sys.executable, "-m", "crawlsift", "train-classifier", good, german]
    printed = subprocess.check_output([*command, "--store", store, "--workers", "1"], text=True)
    assert "not scored: de" in printed
    key, address = shlex.split(printed.splitlines()[-1])[-1].split("=")
    overrides = {key: address, "filter.quality.min_score": 0.5}
    release = run([good, poor, german], store, recipe="extract", overrides=overrides)
    assert len(rows_of(release.documents())) == 81
    rejected = {(row["reason"], row["file_path"]) for row in rows_of(release.ledger())}
    assert rejected == {("quality_low_score", str(poor))}


@pytest.mark.parametrize(
    ("good", "message"),
    [
        (["Too short to make a passage of."] * 500, "The good text has none"),
        ([text("en", "good", 0, 2000)], r"in en \(documents: 1\)"),
        (texts("en", "good", range(5)), r"in en \(documents: 5\)"),
        ([GERMAN], "the crawl has none"),
    ],
)
def test_too_little_text_is_refused_with_the_amounts(sides, tmp_path, good, message):
    with pytest.raises(crawlsift.CrawlsiftError, match=f"too little text.*{message}"):
        train(write_rows(tmp_path / "good.jsonl", good), sides[1], tmp_path)
    assert not (tmp_path / "models").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "no release .* or give the crawl's inputs"),
        ({"crawl": "sample", "name": "main"}, "not both"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_request_that_cannot_work_is_refused(sides, tmp_path, options, message):
    with pytest.raises(crawlsift.CrawlsiftError, match=message):
        crawlsift.train_classifier(sides[0], tmp_path, **options)


@pytest.fixture(scope="module")
def wikipedia(data, tmp_path_factory):
    folder = data / "text"
    return train(folder / "wikipedia-*", folder / "web-*", tmp_path_factory.mktemp("real"))


@pytest.fixture(scope="module")
def pages(data):
    with gzip.open(data / "gold/wcxb.jsonl.gz") as lines:
        return [row for row in map(json.loads, lines) if len(row["text"] or "") > 1000]


def test_held_out_precision_and_recall_on_real_text(wikipedia):
    for language in ("en", "zh"):
        accuracy = wikipedia.report.languages[language]
        assert min(accuracy.precision, accuracy.recall) > 0.75


@pytest.mark.parametrize(
    ("change", "most"),
    [
        (as_wikitext, 0.001),
        (lambda text: text[len(text) // 4 : -len(text) // 4], 0.05),
        (lambda text: f"{text}\n" * 4, 0.03),
    ],
)
def test_format_and_length_barely_move_a_score(wikipedia, pages, change, most):
    before = scores(wikipedia, [page["text"] for page in pages[::3]], "en")
    after = scores(wikipedia, [change(page["text"]) for page in pages[::3]], "en")
    assert np.abs(after - before).mean() < most
    assert outranks(after, before) == pytest.approx(0.5, abs=0.04)


def test_prose_outranks_listings_and_keyword_spam(wikipedia, pages):
    prose, listings = (
        [page["text"] for page in pages if page["page_type"] in kinds]
        for kinds in (("article", "documentation"), ("listing", "collection"))
    )
    spam = [", ".join(sorted(set(re.findall(r"\w{5,}", text)))) for text in listings]
    prose, listings, spam = (scores(wikipedia, own, "en") for own in (prose, listings, spam))
    assert outranks(prose, listings) > 0.6
    assert outranks(prose, spam) > 0.85
