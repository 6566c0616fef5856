"""A synthetic release, and what the rest of crawlsift makes of it."""

import json
import os
import shutil

import pyarrow.parquet as pq
import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

import crawlsift
from chat_server import ChatServer, Refusal, completion, paragraph, rewrite
from corpus import rows_of, run, write_rows
from crawlsift import pipeline
from crawlsift.cli import app
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.takedowns import Takedowns
from crawlsift.report.page import served
from crawlsift.report.wording import meaning
from crawlsift.synthesis.prompts import template_of
from mixes import mix, shares, split

KEY = "sk-very-secret-0123456789"
SAME = paragraph("same")
REPLIES = {
    "answer_cut_off": lambda text: completion(rewrite(text), "length"),
    "refusal": lambda text: "I'm sorry, but I can't help with that.",
    "loop": lambda text: "".join(f"{n}. {paragraph(text, sentences=1)}\n" for n in range(9)),
    "wrong_language": lambda text: paragraph(text, "zh"),
    "copy_of_source": lambda text: f"Here is the rewritten text:\n{text.upper()}",
    "empty_answer": lambda text: "<think>Hmm.</think>",
    "content_filter": lambda text: completion(None, "content_filter"),
    "prompt_too_long": lambda text: Refusal(400, {"message": "maximum context length is 9"}),
    "prompt_refused": lambda text: Refusal(422, "Unprocessable"),
    "server_error": lambda text: Refusal(500, "Oops", {"retry-after-ms": 1}),
    "benchmark:exam": lambda text: f"{rewrite(text)} {paragraph('exam')}",
    "too_few_words": lambda text: paragraph(text, sentences=2),
    "only_questions": lambda text: rewrite(text).replace(".", "?\n"),
    "quotes_prompt": lambda text: f"{rewrite(text)} {template_of('qa')[:-100]}",
    "masked": lambda text: f"Sure! {rewrite(text)} Write to jo@mail.org. {KEY} \ud800",
    "same": lambda text: SAME,
    "same too": lambda text: SAME,
}


def reply(prompt):
    """The first paragraph of each of the first pages gets a reply of its own."""
    for number, own in enumerate(REPLIES.values()):
        if (text := paragraph(f"{number} a")) in prompt:
            return own(text)
    return rewrite(prompt)


def synthesize(store, server, **options):
    usual = {"model": "tiny", "style": "qa", "as_name": "qa", "workers": 1, "api_key": KEY}
    usual["overrides"] = {"synthesis.piece_bytes": 700}
    return crawlsift.synthesize(store, endpoint=server.url, **usual | options)


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture(scope="module")
def release(source, tmp_path_factory):
    with ChatServer(reply) as server:
        return synthesize(shutil.copytree(source, tmp_path_factory.mktemp("made") / "s"), server)


@pytest.fixture
def store(release, tmp_path):
    return shutil.copytree(release.store.address, tmp_path / "store")


def test_every_piece_is_a_marked_row_or_in_the_ledger(release):
    rows, ledger = rows_of(release.documents()), rows_of(release.ledger())
    assert len({row["id"] for row in rows + ledger}) == release.manifest.pages == 120
    lost = {int(row["url"].rpartition("/")[2]): row for row in ledger}
    reasons = [row["reason"] for _, row in sorted(lost.items())]
    assert reasons == [*list(REPLIES)[:-3], "exact_duplicate"]
    assert all(map(meaning, reasons))
    assert (lost[4]["value"], lost[4]["limit"], lost[7]["value"]) == (1, 0.7, 400)
    for row in rows:
        number = int(row["url"].rpartition("/")[2])
        assert (row["synthetic"], row["source_id"]) == (True, f"page-{number}")
        assert (row["model"], row["language"]) == ("tiny", "zh" if number >= 48 else "en")
        assert row["prompt_digest"] == release.manifest.recipe["lineage"]["prompt_digest"]
    (masked,) = (row["text"] for row in rows if "Write to" in row["text"])
    assert masked == f"{rewrite(paragraph('14 a'))} Write to [EMAIL]. [KEY] ?"


def test_the_key_and_the_server_are_nowhere_in_the_store(store):
    for file in filter(lambda path: path.is_file(), store.rglob("*")):
        held = pq.read_table(file).to_pylist() if file.suffix == ".parquet" else file.read_bytes()
        assert KEY not in str(held)
        assert "127.0.0.1" not in str(held)


def test_explain_the_report_and_the_card_say_that_it_is_synthetic(release, store):
    for asked in ("page-2", "https://site2.org/2"):
        fates = [(fate.release, fate.reason) for fate in crawlsift.explain(store, asked)]
        assert fates == [("main", None), ("qa", None), ("qa", "loop")]
    assert "written by tiny" in command("explain", store, "page-2")
    assert "60 documents of main, in 120 pieces" in command("list", store, "--name", "qa")
    assert "written by tiny" in " ".join(LexborHTMLParser(served(str(store), "qa")).text().split())
    card = (store / release.version.folder / "README.md").read_text()
    assert "written by the model `tiny`" in card
    assert "tags: [synthetic]" in card


def test_after_gc_a_rerun_gives_the_same_bytes_and_asks_only_for_what_was_refused(release, store):
    crawlsift.collect_garbage(store, remove=True)
    with ChatServer(reply) as server:
        assert synthesize(store, server, concurrency=1, retries=0).version == release.version
    assert len(server.requests) == 3


def test_a_takedown_reaches_rewrites_and_stored_answers(store, server):
    def urls():
        files = store.glob("answers/**/*.parquet")
        return {url for file in files for url in pq.read_table(file)["url"].to_pylist()}

    before, draft = urls(), next(store.glob("answers/*/*")) / ".killed.draft"
    draft.write_bytes(b"half a file")
    os.utime(draft, (0, 0))
    amended = crawlsift.take_down(store, domains="site5.org", workers=1)
    assert {row["domain"] for row in rows_of(amended[1].documents())} == {
        f"site{number}.org" for number in range(5)
    }
    assert "synthesis qa" in command("list", store)
    crawlsift.collect_garbage(store)
    assert urls() == before
    crawlsift.collect_garbage(store, remove=True)
    assert urls() == {url for url in before if "site5" not in url}
    assert not draft.exists()
    options = ["--model=tiny", "--style=qa", "--as=qa", "--set=synthesis.piece_bytes=700"]
    printed = command("synthesize", store, *options, "--dry-run", "--workers=1")
    assert "Pieces 100 Answers in the store 97" in " ".join(printed.split())


def test_gc_leaves_a_run_in_progress_its_answers(store, server, monkeypatch):
    def plan_and_sweep(opened, stage, done):
        tasks = plan(opened, stage, done)
        if stage.name == "vet":
            Takedowns.record(opened, ["site5.org"], [])
            crawlsift.collect_garbage(store, remove=True)
        return tasks

    plan = pipeline.plan
    monkeypatch.setattr(pipeline, "plan", plan_and_sweep)
    release = synthesize(store, server)
    assert release.manifest.stages[-1].rejected == {"takedown": 18}
    assert len(server.requests) == 3
    assert crawlsift.collect_garbage(store).files["answers on pages taken down"] == 1


def test_a_partial_release_has_the_rest_in_its_ledger(store, server):
    release = synthesize(store, server, style="textbook", budget="6k", partial=True)
    assert release.manifest.documents == len(server.requests) > 0
    assert release.manifest.stages[0].rejected == {"over_budget": 120 - len(server.requests)}


def test_a_mix_caps_rewrites_marks_them_and_keeps_them_from_its_validation(store, tmp_path):
    settings = {"sources": ["main", "qa"], "tokens": 15_000, "tolerance": 0.05, "validation": 0.2}
    mixed = mix(store, **settings, synthetic_cap="20%")
    train, held_out = split(mixed), split(mixed, "validation")
    assert 0.18 <= shares(train, lambda row: row["synthetic"])[True] <= 0.2
    assert {row["synthetic"] for row in held_out} == {False}
    assert not {row["id"] for row in held_out} & {row["source_id"] for row in train}
    assert mixed.manifest.stages[1].rejected["source_held_out"] >= len(held_out) > 9
    assert "are synthetic" in (store / mixed.version.folder / "README.md").read_text()

    crawlsift.export(store, tmp_path / "out", format="jsonl", name="blend", workers=1)
    files = sorted((tmp_path / "out").glob("**/*train*/*.jsonl"))
    assert [json.loads(line) for file in files for line in file.read_text().splitlines()] == train

    loose = split(mix(store, **settings, synthetic_cap="90%"))
    assert 0.35 < shares(loose, lambda row: row["synthetic"])[True] < 0.6
    with pytest.raises(CrawlsiftError, match=r"origin.synthetic, which is held to"):
        mix(store, **settings | {"sources": {"main": 1, "qa": 1}}, synthetic_cap="20%")


def test_a_rewrite_is_held_out_with_a_source_whose_id_it_masks(server, tmp_path):
    rows = [
        {"id": f"jo{n}@mail.org", "url": f"https://site{n}.org/", "text": paragraph(n)}
        for n in range(30)
    ]
    store, overrides = tmp_path / "store", {"filter.rules": "off", "filter.pii": "off"}
    run(write_rows(tmp_path / "pages.jsonl", rows), store, "default", overrides=overrides)
    assert "@" not in str(rows_of(synthesize(store, server, overrides={}).documents()))
    mixed = mix(store, sources=["main", "qa"], validation=0.15, synthetic_cap="90%")
    train, held_out = ({row["url"] for row in split(mixed, n)} for n in ("train", "validation"))
    assert held_out
    assert not held_out & train


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        ({"as_name": "main"}, "'main' is a release, and not synthetic"),
        ({"name": "qa", "as_name": "again"}, "'qa' is synthetic"),
        ({"style": "q&a"}, "There is no style 'q&a'"),
        ({"languages": "fr"}, "no document in 'fr'. It has en, zh"),
        ({"min_score": 0.5}, "has no quality_score"),
        ({"sample": "150%"}, "give a number of documents"),
        ({"sample": "0.0001%"}, "The sample holds no document"),
        ({"overrides": {"synthesis.language": "yue"}}, "cannot recognise Cantonese"),
        ({"overrides": {"synthesis.language": "szl"}}, "no name for 'szl'"),
        ({"budget": "$5"}, "Give a number of tokens"),
        ({"concurrency": 0}, "concurrency must be"),
        ({"overrides": {"max_tokens": 9}}, "Did you mean 'synthesis.max_tokens'"),
        ({"overrides": {"synthesis.extra.n": 9}}, "'n' cannot be set"),
        ({"overrides": {"dedup.against": "other"}}, "does not have: other"),
        ({"overrides": {"filter.decontamination.benchmarks": "gone"}}, "carry over"),
    ],
)
def test_a_mistake_is_found_before_anything_is_sent(release, server, mistake, message):
    with pytest.raises(CrawlsiftError, match=message):
        synthesize(release.store.address, server, **mistake)
    assert not server.requests
