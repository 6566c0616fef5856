"""The page as HTML. test_browser.py has what needs its script."""

import base64
import gzip
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

import crawlsift
from corpus import prose
from crawlsift.cli import app
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.release import current_releases
from crawlsift.report import wording
from crawlsift.report.page import MOST_SAVED_RELEASES, save_report, served
from crawlsift.report.totals import listed
from crawlsift.storage.folder import Folder
from processes import ROOT
from showcase import EARLIER, LATER, MARKUP, SECRET


def parsed(store, *release):
    return LexborHTMLParser(served(str(store), *release))


def texts(page, selector):
    return [" ".join(node.text(separator=" ").split()) for node in page.css(selector)]


def heading(page, start):
    (found,) = (text for text in texts(page, "h3") if text.startswith(start))
    return found


def test_it_opens_on_the_latest_crawl_with_its_funnel_and_samples(store):
    page = parsed(store)
    assert texts(page, "article h2") == [LATER]
    assert texts(page, ".step")[:-1] == [
        "extract 41 → 41",
        "filter 41 → 36",
        "dedup 36 → 34",
        "takedown 34 → 33",
    ]
    sample = "https://example.com/short measured 5 limit 20 Explain Only five words are here."
    assert sample in texts(page, ".samples li")
    assert texts(page, ".reason summary")[0].startswith("too_few_words Too short, in words.")
    checks = crawlsift.open_release(store, LATER).profile.validation.checks
    assert len(page.css(".checks .good")) == len(checks)
    bins = [node.attributes["aria-label"] for node in page.css(".histogram [role=img]")]
    assert "Clusters of 2 to 3 pages: 1" in bins


def test_the_change_is_from_the_previous_version_or_else_the_previous_crawl(store):
    assert f"{LATER}, version 1 with the same" in heading(parsed(store), "Change from")
    assert texts(parsed(store), ".shifts li") == ["takedown +2.4 pt to 2.4%"]
    old = parsed(store, LATER, 1)
    assert f"{EARLIER}, version 1 which had a different" in heading(old, "Change from")
    assert "Superseded by version 2" in texts(old, ".tag")
    assert not parsed(store, EARLIER).css(".facts")


def test_crawled_text_stays_text(store):
    page = parsed(store)
    assert MARKUP in texts(page, "blockquote")
    assert MARKUP in [node.attributes["data-explain"] for node in page.css("[data-explain]")]
    assert len(page.css("script")) == 2
    assert not page.css("img, [onerror], [src], [style]")
    assert {node.attributes["href"][0] for node in page.css("a[href]")} == {"?", "#"}
    assert "%E2%80%AEreversed %1B[2J" in texts(page, "blockquote")


def test_a_file_holds_only_openings_and_nothing_that_was_taken_down(store, tmp_path):
    html = save_report(store, tmp_path / "old.html", LATER, 1).read_text()
    packed = LexborHTMLParser(html).css_first("#fates").text()
    everything = html + gzip.decompress(base64.b64decode(packed)).decode()
    assert prose(1)[:80] in everything
    assert prose(1)[:81] not in everything
    assert SECRET not in everything
    assert "jo.smith" not in everything
    assert save_report(store, tmp_path / "again.html", LATER, 1).read_text() == html


def test_years_of_crawls_cost_a_read_of_each_profile_once(years, tmp_path, monkeypatch):
    page = parsed(years)
    assert texts(page, "nav b")[::119] == ["CC-MAIN-2026-48", "CC-MAIN-2017-04"]
    assert len(page.css(".pair > .card [data-language]")) == 150
    assert "near_duplicate:*" in texts(page, ".reason summary span b")
    assert len(page.css(".reason")) == 5
    assert texts(page, ".step h4")[3] == "a_stage_of_its_own"
    assert heading(page, "Drift") == "Drift from CC-MAIN-2026-44, version 1"
    saved = save_report(years, tmp_path / "report.html")
    assert len(LexborHTMLParser(saved.read_text()).css("article")) == MOST_SAVED_RELEASES
    assert saved.stat().st_size < 2_000_000
    reads, get = [], Folder.get
    monkeypatch.setattr(Folder, "get", lambda *asked: reads.append(asked[1]) or get(*asked))
    served(str(years))
    assert sum(key.endswith("profile.json") for key in reads) == 2


def test_a_mix_shows_its_shares_and_that_a_source_has_changed(own_store, tmp_path):
    (tmp_path / "blend.yaml").write_text(f"sources: {{{LATER}: 1}}\ntokens: 5000\ntolerance: 20%")
    crawlsift.mix(tmp_path / "blend.yaml", own_store, workers=1)
    page = parsed(own_store, "blend")
    assert texts(page, ".step h4") == ["dedup", "draw", "release"]
    assert texts(page, ".facts div")[0] == "Budget 5,000"
    assert texts(page, ".shares li") == [f"{LATER} 100% target 100%"]
    assert not page.css(".stale")
    row = next(crawlsift.open_release(own_store, "blend").documents()).to_pylist()[0]
    (fate,) = crawlsift.explain(own_store, row["id"], "blend")
    assert fate.source == LATER
    pointer = own_store / "releases" / LATER / "current.json"
    pointer.unlink()
    assert f"{LATER} is no longer in the store" in texts(parsed(own_store, "blend"), ".stale")[0]


def test_profiles_are_read_side_by_side(store, monkeypatch):
    both, get = threading.Barrier(2, timeout=30), Folder.get
    releases = current_releases(store)
    monkeypatch.setattr("crawlsift.report.totals._TOTALS", {})
    monkeypatch.setattr(Folder, "get", lambda *asked: (both.wait(), get(*asked))[1])
    assert [each.totals.pages for each in listed(releases)] == [1, 41]


def test_a_release_that_lost_every_document_still_shows(own_store):
    crawlsift.take_down(own_store, urls=["https://example.com/seen"], workers=1)
    page = parsed(own_store, EARLIER)
    assert texts(page, ".totals dd")[1].startswith("0 −100.0%")
    assert "There are no documents." in texts(page, ".nothing")


def test_a_damaged_release_does_not_hide_the_others(own_store, monkeypatch):
    monkeypatch.setattr("crawlsift.report.totals._TOTALS", {})
    Path(crawlsift.open_release(own_store, LATER).location, "profile.json").unlink()
    page = parsed(own_store)
    assert texts(page, "article h2") == [EARLIER]
    assert texts(page, "nav .bad") == ["Cannot be read"]
    with pytest.raises(CrawlsiftError, match=r"profile\.json is missing"):
        served(str(own_store), LATER)


def test_an_empty_store_says_how_to_start(tmp_path):
    assert texts(parsed(tmp_path), "h1") == ["No datasets yet"]


def test_the_command_writes_the_file_or_says_why_not(store, tmp_path, monkeypatch):
    def report(*arguments):
        return CliRunner().invoke(app, ["report", *map(str, arguments)])

    monkeypatch.chdir(tmp_path)
    assert report(store).stdout == f"Report: {tmp_path}/report.html\n"
    assert report(store, "--name", EARLIER, "--to", "new/one.html").exit_code == 0
    for name, shown in ("report.html", [LATER, EARLIER]), ("new/one.html", [EARLIER]):
        assert texts(LexborHTMLParser(Path(name).read_text()), "article h2") == shown
    assert "There is no release in" in str(report("mistyped").exception)
    assert "Name one of" in str(report(store, "--name", "other").exception)
    assert "Is a directory" in str(report(store, "--to", "new").exception)
    assert "a file on this machine" in str(report(store, "--to", "s3://b/r.html").exception)


def test_every_reason_that_the_manual_lists_has_a_meaning():
    reasons = set()
    for page in (ROOT / "docs").glob("*.md"):
        for table in re.findall(r"(?:^\|.*\n)+", page.read_text(), re.MULTILINE):
            head, _, *rows = (row.split(" | ") for row in table.splitlines())
            for column in (at for at, title in enumerate(head) if "Reason" in title):
                reasons.update(*(re.findall(r"`([a-z][\w:]+)`", row[column]) for row in rows))
    assert len(reasons) > 40
    assert not [reason for reason in reasons if not wording.meaning(reason)]
    assert wording.meaning("my_own_rule") == ""


def test_numbers_are_short_but_never_misleading():
    shortened = map(wording.short, (0, 9_999, 23_449, 999_600, 1_254 * 10**6, 15 * 10**12))
    assert list(shortened) == ["0", "9,999", "23.4K", "1M", "1.25B", "15T"]
    shares = (wording.percent(part, 10_000) for part in (0, 1, 250, 9_999, 10_000))
    assert list(shares) == ["0.0%", "<0.1%", "2.5%", ">99.9%", "100%"]


@pytest.mark.servers
def test_the_plugin_loads_nothing_until_a_page_is_asked_for(tmp_path, monkeypatch):
    monkeypatch.setenv("AIRFLOW_HOME", str(tmp_path))
    script = (
        "import sys, airflow.plugins_manager; before = set(sys.modules); import datasets_page; "
        "print(set(sys.modules) - before)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "plugins")
    assert printed.splitlines()[-1] == b"{'datasets_page'}"
