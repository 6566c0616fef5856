import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.errors import BadPageError
from crawlsift.formats import Headers, Html
from crawlsift.steps.opt_outs import OptOuts

NOAI = '<meta name="robots" content="noai">'


def reason(html="<p>Text", *headers, **settings):
    raw = "\r\n".join(["HTTP/1.1 200 OK", *headers]).encode()
    try:
        OptOuts(**settings).check(Html(html.encode(), Headers(raw)))
    except BadPageError as fault:
        return fault.reason
    return None


def tdm(value):
    return f'<meta name="TDM-Reservation" content="{value}">'


@pytest.mark.parametrize(
    "html",
    [
        NOAI,
        "<META CONTENT='index,NoAI, noimageai' NAME=Robots />",
        '<meta\nname = " robots "\ncontent=noai>',
        "<meta name=robots content=noai/>",
        '<meta name="robots" content="index"><meta name="robots" content="noimageai noai">',
        '<meta data-x="a > b" name="CCBot" content="noai">',
        '<meta name="Google-Extended" content="noai">',
        '<meta name="Bytespider" content="noindex, noai">',
        '<meta http-equiv="X-Robots-Tag" content="noai">',
        f"<!-- a --><script>a < b</script><title>It's</title><body><p>1 < 2</p>{NOAI}",
        f"<!--><svg><title/></svg>{NOAI}",
    ],
)
def test_a_meta_tag_opts_out(html):
    assert reason(html) == "opt_out:noai"
    assert reason(html, noai=False) is None


@pytest.mark.parametrize(
    "html",
    [
        '<meta name="robots" content="noimageai, noindex"><p>noai</p>',
        '<meta name="keywords" content="robots, noai">',
        '<meta name="twitter:title" content="What noai means">',
        '<meta property="og:site_name" content="NoAI">',
        '<meta name="robots" content="index" data-was="noai">',
        '<meta name="robots" content="noair"> noai ',
        '<code>&lt;meta name="robots" content="noai"&gt;</code>',
        f"<!-- > {NOAI} {tdm(1)} -->",
        f"<SCRIPT>write('{NOAI}')</SCRIPT>",
        f"<textarea>{NOAI}</textarea>",
        f"<meta name=description content='Add {NOAI}'><a title='> {NOAI}'>",
    ],
)
def test_a_mention_does_not(html):
    assert reason(html) is None


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (["x-robots-tag: noindex,NOAI"], "opt_out:noai"),
        (["X-Robots-Tag: noai", "X-Robots-Tag: nofollow"], "opt_out:noai"),
        (["X-Robots-Tag: CCBot: noai"], "opt_out:noai"),
        (["X-Robots-Tag: noimageai", "X-Other: noai"], None),
        (["TDM-Reservation: 1"], "opt_out:tdm"),
        (["TDM-Reservation: 1, 1"], "opt_out:tdm"),
        (["tdm-reservation: 0"], None),
    ],
)
def test_headers(headers, expected):
    assert reason("<p>Text", *headers) == expected


def test_a_tdm_tag_overrides_the_header_unless_it_is_invalid():
    assert reason(tdm(1), "tdm-reservation: 0") == "opt_out:tdm"
    assert reason(tdm(0), "tdm-reservation: 1") is None
    assert reason(tdm("yes"), "tdm-reservation: 1") == "opt_out:tdm"
    assert reason(tdm(1), tdm=False) is None


@given(st.integers(0, 9000), st.integers(4080, 4110))
def test_a_tag_is_found_anywhere(before, after):
    assert reason(" " * before + NOAI + " " * after) == "opt_out:noai"
    assert reason(" " * before + tdm(1) + " " * (after - 20)) == "opt_out:tdm"


@pytest.mark.parametrize("separator", ["，", "|", "\xa0"])
def test_noai_counts_whatever_separates_it_from_the_next_directive(separator):
    assert reason(f'<meta name="robots" content="noai{separator}nofollow">') == "opt_out:noai"
