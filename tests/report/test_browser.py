"""The page in Chromium: as a file, and inside a real Airflow behind its login."""

import json
import os
import shlex
import subprocess

import pytest
import requests
from playwright.sync_api import expect

from airflow_api import Airflow
from crawlsift.report import fates
from crawlsift.report.page import save_report
from crawlsift.storage.folder import Folder
from crawlsift.storage.s3 import S3
from processes import AIRFLOW, background, free_ports
from showcase import EARLIER, LATER, MARKUP, SPELLINGS, UUID

pytestmark = pytest.mark.servers
expect.set_options(timeout=30_000)

_FACTS = """cards => cards.map(card => Object.fromEntries([
    ["Verdict", card.querySelector("h3").textContent],
    ...[...card.querySelectorAll("dt")].map(dt => [dt.textContent, dt.nextSibling.textContent]),
]))"""


def ask(page, typed):
    """The facts on each card of the answer."""
    page.locator("#page").fill(typed)
    page.locator("#page").press("Enter")
    page.locator("#answer .card").first.wait_for()
    return page.locator("#answer .fate").evaluate_all(_FACTS)


def check_explanations(page):
    assert ask(page, "example.com/nowhere") == []
    expect(page.locator("#answer")).to_contain_text("No page with that URL or id")
    assert ask(page, "short")[0]["Measured"] == "5, against a limit of 20"
    assert ask(page, "seen")[0]["Duplicate of"] == f"https://example.com/seen, kept in {EARLIER}"
    assert ask(page, "kept-markup")[0]["Opening"].startswith(MARKUP)
    assert ask(page, "bidi")[0]["URL"] == "https://example.com/%E2%80%AEgnp.exe"
    assert len(ask(page, "example.com/again")) == 20
    expect(page.locator("#answer")).to_contain_text("Only the first 20")
    page.locator("#scope").select_option("every")
    verdicts = sorted(facts["Verdict"][:4] for facts in ask(page, "example.com/seen"))
    assert verdicts == ["Kept", "Reje"]
    assert page.locator("img").count() == 0


def open_report(tab, store, folder):
    tab.goto(save_report(store, folder / "report.html").as_uri())


def test_the_file_explains_pages_with_no_server(tab, store, tmp_path):
    requested = []
    tab.on("request", lambda request: requested.append(request.url))
    open_report(tab, store, tmp_path)
    for typed, ids in SPELLINGS.items():
        assert [facts["Id"] for facts in ask(tab, typed)] == ids, typed
    check_explanations(tab)
    assert [url for url in requested if not url.startswith("blob:")] == [tab.url]


def test_a_url_of_many_masks_does_not_stall_the_search(tab, store, tmp_path):
    open_report(tab, store, tmp_path)
    search = "typed => namePattern('a.com/' + (settings.masks[0] + '-').repeat(40)).test(typed)"
    assert tab.evaluate(search, "a.com/" + "x-" * 90)
    assert not tab.evaluate(search, "a.com/" + "x-" * 90 + "x")


def test_past_its_limit_the_file_gives_a_command_that_works(tab, store, tmp_path, monkeypatch):
    monkeypatch.setattr(fates, "MOST_PACKED_PAGES", 10)
    open_report(tab, store, tmp_path)
    for typed in ("-$(touch made) `touch made` 'a' \\", MARKUP):
        assert ask(tab, typed) == []
        expect(tab.locator("#answer")).to_contain_text(
            f"up to 10 pages, and does not cover {LATER}"
        )
        command = tab.locator("#answer pre").inner_text()
        options = ["--name", LATER, "--version", "2", "--", typed]
        assert shlex.split(command) == ["crawlsift", "explain", str(store), *options]
    printed = subprocess.check_output(command, shell=True, text=True)
    assert printed.startswith(f"Rejected from {LATER}, version 2, at filter: too_few_words")
    tab.locator("#scope").select_option("every")
    assert [facts["Id"] for facts in ask(tab, "example.com/seen")] == ["first"]
    expect(tab.locator("#answer")).to_contain_text("does not cover 1 of the 2 releases")


def test_the_keyboard_reaches_samples_and_other_releases(tab, store, tmp_path):
    def tab_to(text):
        for _ in range(80):
            tab.keyboard.press("Tab")
            if tab.evaluate("document.activeElement.innerText").startswith(text):
                return tab.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {text}")

    open_report(tab, store, tmp_path)
    tab_to("too_few_words")
    expect(tab.get_by_text("Only five words are here.")).to_be_visible()
    tab_to("Explain")
    expect(tab.locator(".samples .fate")).to_contain_text("too_few_words")
    tab_to(EARLIER)
    expect(tab.locator("article:visible h2")).to_have_text(EARLIER)
    expect(tab.locator("nav [aria-current] b")).to_have_text(EARLIER)
    tab.go_back()
    expect(tab.locator("article:visible h2")).to_have_text(LATER)


@pytest.mark.parametrize("which", ["store", "years"])
def test_nothing_is_wider_than_a_phone_or_a_laptop(tab, request, which, tmp_path):
    open_report(tab, request.getfixturevalue(which), tmp_path)
    ask(tab, "long")
    tab.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    for width in (340, 700, 1000, 1366):
        tab.set_viewport_size({"width": width, "height": 800})
        assert tab.evaluate("document.documentElement.scrollWidth") == width


def test_a_long_list_of_releases_can_be_narrowed(tab, years, tmp_path):
    open_report(tab, years, tmp_path)
    expect(tab.locator("article:visible [data-language=zh]").first).to_have_text("Chinese zh")
    tab.get_by_label("Filter by name").fill("2019")
    expect(tab.locator("nav li:visible")).to_have_count(12)


@pytest.fixture(scope="module")
def airflow(store, moto_endpoint, tmp_path_factory):
    """The API server alone, with a store in S3 that only a connection leads to."""
    home, (port,) = tmp_path_factory.mktemp("airflow"), free_ports(1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_ENDPOINT_URL", moto_endpoint)
        requests.put(f"{moto_endpoint}/datasets-page", timeout=30).raise_for_status()
        remote, local = S3("s3://datasets-page"), Folder(store)
        for entry in local.walk("releases"):
            remote.put(entry.key, local.get(entry.key))
    environment = os.environ | {
        "CRAWLSIFT_AIRFLOW_HOME": str(home),
        "CRAWLSIFT_STORE": remote.address,
        "AIRFLOW_PORT": str(port),
    }
    subprocess.run([AIRFLOW, "db", "migrate"], env=environment, check=True, capture_output=True)
    with background([AIRFLOW, "api-server"], home / "log", env=environment):
        airflow = Airflow.once_ready(f"http://127.0.0.1:{port}", home, dags=())
        extra = json.dumps({"endpoint_url": moto_endpoint})
        airflow.call(
            "POST", "/connections", connection_id="crawlsift_s3", conn_type="aws", extra=extra
        )
        yield airflow


def test_airflow_answers_nobody_who_is_not_signed_in(airflow):
    def status(method, path, **options):
        address = f"{airflow.url}/crawlsift/{path}"
        return requests.request(method, address, timeout=60, **options).status_code

    assert status("GET", "") == status("POST", "explain", json={"page": UUID}) == 401
    assert status("GET", "", cookies={"_token": "expired"}) in (401, 403)
    assert {status("GET", path) for path in ("docs", "redoc", "openapi.json", "page.js")} == {404}


def test_airflow_reads_only_its_own_store(airflow, years):
    def get(**query):
        address = f"{airflow.url}/crawlsift/"
        return requests.get(address, query, headers=airflow.headers, timeout=60)

    page = get(store=years)
    assert page.ok, page.text
    assert page.text == get().text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'none'")
    elsewhere = get(name=f"../../{MARKUP}")
    assert elsewhere.status_code == 404
    assert "This page cannot be shown" in elsewhere.text
    assert MARKUP not in elsewhere.text


def test_the_page_works_inside_airflow_and_follows_its_theme(tab, airflow):
    tab.goto(airflow.url)
    tab.locator("input[name=username]").fill("admin")
    tab.locator("input[name=password]").fill(airflow.password)
    tab.keyboard.press("Enter")
    tab.get_by_role("link", name="Datasets").click()
    page = tab.frame_locator("iframe")
    expect(page.locator("article h2")).to_have_text(LATER)
    check_explanations(page)

    page.locator("nav").get_by_text(EARLIER).click()
    tab.wait_for_url(f"**name={EARLIER}*")
    tab.reload()
    expect(page.locator("article h2")).to_have_text(EARLIER)

    expect(page.locator("html")).to_have_css("color-scheme", "light")
    tab.emulate_media(color_scheme="dark")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")

    tab.context.clear_cookies()
    assert ask(page, UUID) == []
    expect(page.locator("#answer")).to_contain_text("sign in again")
