import random
import subprocess
import sys

import pytest

from crawlsift.errors import BadPageError
from crawlsift.steps.extractors import Extractor
from training.corpus import read_pages, scores

NAMES = ("crawlsift", "trafilatura", "resiliparse")
FIRST = (
    "The river rises in the northern hills and flows for two hundred miles before it reaches the "
    "sea. Along the way it passes farms, towns and a great many old mills, most of them silent now."
)
SECOND = (
    "In spring the water is high, and the meadows on both banks are flooded for weeks. Farmers "
    "have learned to plan their year around it, and sow nothing there before the end of May."
)
MENU = (
    "<nav><ul><li><a href=/>Home</a><li><a href=/a>About us</a><li><a href=/c>Shop</a></ul></nav>"
)
BANNER = '<div class="cookie-banner">We use cookies to improve this site. <button>OK</button></div>'
FOOTER = "<footer>© 2024 Example. All rights reserved. <a href=/p>Privacy</a></footer>"


def page(main):
    head = '<head><meta charset="gbk"><title>The river</title></head>'
    return f"<html>{head}<body>{MENU}{BANNER}{main}{FOOTER}</body></html>".encode()


def numbered(piece, count):
    return "".join(piece.replace("#", str(number)) for number in range(count))


ARTICLE = page(f"<article><h1>The river</h1><p>{FIRST}</p><p>{SECOND} Voilà.</p></article>")


@pytest.mark.parametrize("name", NAMES)
def test_the_article_is_kept_whatever_charset_it_declares(name):
    text = Extractor(name=name)(ARTICLE)
    assert FIRST in text
    assert f"{SECOND} Voilà." in text
    assert "About us" not in text
    assert Extractor(name=name)(b"") == ""


def test_the_default_keeps_the_shape_of_the_text():
    body = f"""<main><h1>The river</h1><p>{FIRST}</p><h2>Floods</h2>
        <ul><li>Early in March</li><li>Late in April</li></ul>
        <pre>for day in spring:\n    measure(day)</pre>
        <table><tr><th>Year</th><th>Height</th></tr><tr><td>1947</td><td>5.2 m</td></tr></table>
        <p>{SECOND}</p></main>"""
    assert Extractor()(page(body)).split("\n") == [
        "The river",
        FIRST,
        "Floods",
        "Early in March",
        "Late in April",
        "for day in spring:",
        "    measure(day)",
        "Year | Height",
        "1947 | 5.2 m",
        SECOND,
    ]


def test_an_old_table_layout_loses_its_menu():
    links = numbered('<a href="#.htm">Page #</a><br>', 12)
    html = f"<table><tr><td>{links}<td><font>{FIRST}<br><br>{SECOND}<br><br></table>"
    assert Extractor()(html.encode()) == f"{FIRST}\n{SECOND}"


def test_a_chinese_article_is_kept():
    lines = [
        "这条河发源于北部的山区，流经两百多公里之后汇入大海，沿途经过许多农田、城镇和古老的磨坊。",
        "每到春天，河水上涨，两岸的草地会被淹没好几个星期，当地农民早已学会据此安排一年的农事。",
    ]
    menu = "<div><a href=/>首页</a> <a href=/n>新闻</a> <a href=/l>登录</a></div>"
    html = f"{menu}<div><p>{lines[0]}<p>{lines[1]}</div><div>版权所有 京ICP备12345号</div>"
    assert Extractor()(html.encode()).split("\n") == lines


def test_a_fragment_is_its_own_main_text():
    assert Extractor()(b"<p>Hello world</p>") == "Hello world"
    assert Extractor()(b"<ul><li>one<li>two</ul>") == "one\ntwo"


def test_a_page_without_main_text_gives_none():
    assert Extractor()(page("")) == ""


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("tag", ["<p>", "<li>", "<tr><td>", "<font size=2>", "<b><font color=#>"])
def test_unclosed_tags_are_ordinary(name, tag):
    table = "<table>" * ("td" in tag)
    html = page(f"<article><p>{SECOND}</p>{table}" + numbered(f"{tag}# {FIRST}", 100))
    assert f"20 {FIRST}" in Extractor(name=name)(html)


@pytest.mark.parametrize("end", ["<br>", " "])
def test_thousands_of_unclosed_fonts_are_read_to_the_end(end):
    html = MENU + numbered(f"<font size=2>#. {FIRST}{end}", 2000)
    assert Extractor()(html.encode()).count(FIRST) == 2000


AWKWARD = {
    "nested": ("<div>" * 200_000, "too_deep"),
    "reopened": (numbered("<p><b id=#>x", 5000), "too_tangled"),
    "stray end tags": ("<span>" * 4000 + "</i>" * 100_000, "too_tangled"),
    "one endless tag": ("<p " + numbered("a# ", 100_000), "too_tangled"),
    "many names": (numbered("<t#></t#>", 100_000), "too_tangled"),
    "copied attribute": (f'<p><b class="{"x" * 2**20}">' + "<p>x" * 1000, "too_much_text"),
    "long table": ("<table>" + "<tr><td>a</td><td>b</td></tr>" * 100_000, "too_many_nodes"),
}


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("case", AWKWARD)
def test_a_page_past_a_limit_is_refused_and_harms_no_other(name, case):
    extractor, (html, reason) = Extractor(name=name), AWKWARD[case]
    before = extractor(ARTICLE)
    with pytest.raises(BadPageError) as refusal:
        extractor(html.encode())
    assert refusal.value.reason == reason
    assert refusal.value.limit < refusal.value.value < 2 * refusal.value.limit
    assert extractor(ARTICLE) == before


@pytest.mark.parametrize(
    ("name", "html", "reason"),
    [
        ("trafilatura", "<p>x" * 30_000, "too_many_elements"),
        ("trafilatura", "<table>" + "<tr><td colspan=999 rowspan=999>x" * 20, "too_many_cells"),
        ("trafilatura", "<table><tr>" + "<td>x" * 100 + "<tr>" * 2000, "too_many_cells"),
        ("resiliparse", "<select>" + "<option>x" * 100_000, "too_many_options"),
        ("resiliparse", f"<div>{FIRST}" * 2000, "too_much_nesting"),
    ],
    ids=range(5),
)
def test_the_libraries_are_spared_what_only_they_find_slow(name, html, reason):
    with pytest.raises(BadPageError) as refusal:
        Extractor(name=name)(html.encode())
    assert refusal.value.reason == reason
    assert set(Extractor()(html.encode()).split()) <= {"x", "|", *FIRST.split()}


def test_limits_can_be_changed():
    with pytest.raises(BadPageError) as refusal:
        Extractor(max_depth=4)(ARTICLE)
    assert refusal.value == BadPageError("too_deep", 5, 4)


@pytest.mark.parametrize("text", ["😀" * 2**18, "a" * 2**20, "中" * 2**18], ids=range(3))
def test_a_megabyte_of_one_thing_comes_out_whole(text):
    assert text in Extractor()(page(f"<article><p>{FIRST} {text} {SECOND}</p></article>"))


@pytest.mark.parametrize("name", NAMES)
def test_binary_data_is_survived(name):
    noise = random.Random(0).randbytes(100_000).decode(errors="replace").encode()
    assert "\0" not in Extractor(name=name)(noise)


def test_trafilatura_keeps_no_memory_of_earlier_pages():
    extractor = Extractor(name="trafilatura", favour_precision=True, comments=False)
    assert {extractor(ARTICLE) for _ in range(5)} == {extractor(ARTICLE)} != {""}


def test_each_extractor_names_what_decides_its_text():
    assert len(Extractor().models()["main_text"]) == 64
    assert Extractor(name="trafilatura").models()["trafilatura"][0].isdigit()


def test_importing_loads_no_extractor():
    code = "import sys, crawlsift.steps.extractors; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numba", "selectolax", "trafilatura", "resiliparse"} & set(loaded)


def test_the_shipped_model_still_fits_the_features(data):
    """It has seen these pages, so this is no measure of quality: it fails if retraining is due."""
    pages = list(read_pages(data))[::5]
    assert min(scores(pages, [Extractor()(page.html) for page in pages]).values()) > 0.88


@pytest.mark.parametrize("wrapper", ["{}", "<main>{}</main>"])
@pytest.mark.parametrize(
    "menu", ["<nav><a href=/>Home</a></nav>", "<div role=navigation><a href=/>Start</a></div>"]
)
@pytest.mark.parametrize(
    "text",
    [
        "The harbour opens at six each morning, and the first ferry leaves soon after. "
        "Passengers should bring warm clothes, because the crossing is often cold.",
        "港口每天早上六点开放，第一班渡轮随后出发。乘客应带上保暖的衣物，因为海上常常很冷。",
    ],
)
def test_a_small_page_keeps_its_headline_and_loses_its_menu_and_cookie_notice(wrapper, menu, text):
    notice = "<div class=cookie-banner>We use cookies to improve your experience.</div>"
    footer = "<footer>© 2020 Example <a href=x>Privacy</a></footer>"
    page = menu + wrapper.format(f"<h1>Ferry times</h1><p>{text}</p>") + notice + footer
    assert Extractor()(page.encode()) == f"Ferry times\n{text}"


def test_a_recipe_for_cookies_is_no_notice():
    steps = "<p>Beat the butter with the sugar until it is pale, then fold in the flour.</p>"
    card = "<div class=cookie-recipe><p>Bake them for twelve minutes, and let them cool.</p></div>"
    page = f"<article><h1>Cookies</h1>{steps}{steps.replace('butter', 'eggs')}{card}</article>"
    assert "Bake them" in Extractor()(page.encode())


@pytest.mark.parametrize("name", ["crawlsift", "resiliparse"])
def test_entities_that_grow_when_decoded_overrun_no_buffer(name):
    for start in (FIRST + "a" * size for size in range(6)):
        text = Extractor(name=name)(f"<p>{start}{'&nGt;&nLt;' * 10_000}".encode())
        assert text == start + "\u226b\u20d2\u226a\u20d2" * 10_000
