"""Lists, opt-outs, terms and benchmarks in whole runs."""

import pytest

from archives import conversion, response, write_warc
from corpus import prose, rows_of, run, write_rows

QUESTION = "Who answers mail to ann@school.org on the first day of the term?"


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def rejected(release):
    return {row["url"]: (row["stage"], row["reason"]) for row in rows_of(release.ledger())}


def test_pages_and_texts_are_checked_and_a_changed_list_redoes_the_work(tmp_path):
    page = f"<html><body><article><p>{prose(1)}.</p></article></body></html>"
    records = [
        response("http://kept.com/", page),
        response("http://a.com/page", page),
        conversion("http://a.com/wet", prose(2)),
        response("http://header.com/", page, {"X-Robots-Tag": "noai"}),
        response("http://tag.com/", f"<meta name=tdm-reservation content=1>{page}"),
    ]
    write_warc(tmp_path / "a.warc.gz", records)
    write_rows(tmp_path / "b.jsonl", [{"text": prose(3), "url": "http://b.com/row"}, prose(4)])
    hosts = tmp_path / "hosts"

    def ledger(listed):
        hosts.write_text(f"0.0.0.0 {listed}\n")
        inputs = [tmp_path / "a.warc.gz", tmp_path / "b.jsonl"]
        overrides = {"extract.blocklist.block": str(hosts)}
        return rejected(run(inputs, tmp_path / "store", "extract", overrides=overrides))

    blocked = ("extract", "blocked:hosts")
    opt_outs = {
        "http://header.com/": ("extract", "opt_out:noai"),
        "http://tag.com/": ("extract", "opt_out:tdm"),
    }
    assert ledger("a.com") == opt_outs | {"http://a.com/page": blocked, "http://a.com/wet": blocked}
    assert ledger("b.com") == opt_outs | {"http://b.com/row": blocked}


def test_a_benchmark_is_checked_before_masking(tmp_path):
    texts = {"kept": prose(1), "quiz": f"{prose(2)} {QUESTION}", "spam": "娱乐城，百家乐，注册送"}
    rows = write_rows(tmp_path / "a.jsonl", [{"url": k, "text": v} for k, v in texts.items()])
    overrides = {
        "filter": {"language": "off", "rules": "off"},
        "filter.decontamination.benchmarks": str(write_rows(tmp_path / "quiz.jsonl", [QUESTION])),
    }
    assert rejected(run(rows, tmp_path / "store", "default", overrides=overrides)) == {
        "quiz": ("filter", "benchmark:quiz"),
        "spam": ("filter", "unsafe:gambling"),
    }
