from urllib.parse import urlsplit

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from crawlsift.algorithms.pii.clues import PLAIN
from crawlsift.algorithms.pii.masking import TEXT_RULES, Masker
from crawlsift.algorithms.pii.rule import MASKS
from crawlsift.algorithms.pii.urls import URL_RULES, UrlMasker
from personal_details import DETAILS, HEX, LOOK_ALIKES, STATED, VALUES, noise

TEXT = Masker(TEXT_RULES)
URLS = UrlMasker(URL_RULES)

fragments = st.one_of(
    st.sampled_from([value for values in VALUES.values() for value in values]),
    st.sampled_from([setting.format(value) for _, setting, value in STATED]),
    st.sampled_from([*LOOK_ALIKES, *MASKS.values()]),
    st.sampled_from(["Tel: ", "password=", "://", "?token=", "%25", "%2F", "word " * 70]),
    st.text(" .-+@:/=%&()019aZ\n号😀", max_size=4),
)
jumbles = st.lists(fragments, max_size=8).map("".join)


def masked(text, masker=TEXT):
    return masker.mask(pa.array([text]))[0][0].as_py()


def test_every_detail_is_masked_whole_and_nothing_beside_it():
    results = {
        setting.format(value): (masked(setting.format(value)), setting.format(MASKS[kind]))
        for kind, setting, value in DETAILS
    }
    assert {text: got for text, (got, wanted) in results.items() if got != wanted} == {}


@pytest.mark.parametrize("text", LOOK_ALIKES, ids=lambda text: text[:20])
def test_look_alikes_stay(text):
    assert masked(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("电话：010-55550100/55550101、55550102", "电话：[PHONE]/[PHONE]、[PHONE]"),
        ("Tel: 010-55550100 010-55550101", "Tel: [PHONE] [PHONE]"),
        ("13800138000 13800138001,13800138002", "[PHONE] [PHONE],[PHONE]"),
        ("202-555-0143/202-555-0144/202-555-0145", "[PHONE]/[PHONE]/[PHONE]"),
        ("+12025550143+12025550144", "[PHONE][PHONE]"),
        ("a@example.com,b@example.com;c@example.com", "[EMAIL],[EMAIL];[EMAIL]"),
        ("😀Ａ“a@example.com”Ｂ", "😀Ａ“[EMAIL]”Ｂ"),
    ],
)
def test_neighbours_are_masked_one_by_one(text, expected):
    assert masked(text) == expected


def test_a_chain_that_uncovers_one_detail_at_a_time_is_masked_whole():
    assert masked("Before " + "+12025550143" * 2_000) == "[PHONE]"


@settings(max_examples=400)
@given(jumbles)
def test_clues_hide_nothing_that_the_rules_would_find_in_the_whole_text(text):
    def covered(details):
        return {place for start, end, _ in details for place in range(start, end)}

    everywhere = [detail for rule in TEXT_RULES for detail in rule.find(text.translate(PLAIN), 0)]
    assert covered(TEXT.find(pa.array([text])).get(0, [])) == covered(everywhere)


@pytest.mark.parametrize("masker", [TEXT, URLS], ids=["text", "urls"])
@settings(max_examples=200)
@given(st.lists(st.none() | jumbles, max_size=4))
def test_masking_leaves_nothing_to_find_however_rows_are_batched(masker, texts):
    result, _ = masker.mask(pa.array(["a@example.com", *texts], pa.string())[1:])
    assert masker.find(result) == {}
    assert result.to_pylist() == [text and masked(text, masker) for text in texts]


@pytest.mark.parametrize(
    ("kind", "url", "value"),
    [
        ("email", "https://example.com/?email={}&page=2", "a%40example.com"),
        ("email", "https://example.com/users/{}/posts", "a.b@example.com"),
        ("email", "https://example.com/?next=%2Fjoin%3Fto%3D{}%26x", "a%2Bb%2540example.com"),
        ("email", "https://example.com/%E9%82%AE{}", "a%40example.com"),
        ("email", "https://example.com:8080/#{}", "a@example.com"),
        ("password", "https://guest:{}@example.com/", "tulip"),
        ("password", "ftp://a%40example:{}@192.88.99.1/", "tu%2Flip%4042"),
        ("password", "https://example.com/?user=1&password={}&x=1", "tu%26lip"),
        ("key", "https://example.com/?access_token={}#top", noise(32, HEX)),
        ("key", "https://example.com/a;jsessionid={}", noise(32, HEX)),
        ("key", "https://example.com/map?key={}", "AIza" + noise(35)),
        ("key", "https://example.com/?X-Amz-Signature={}", noise(64, HEX)),
        ("phone", "https://example.com/?phone={}&x=1", "%2B1+202+555+0143"),
        ("phone", "https://example.com/?user_mobile={}", "13800138000"),
        ("card", "https://example.com/?cardNo={}", "4111111111111111"),
        ("id_number", "https://example.com/?sfz={}", "11010519491231002X"),
        ("iban", "https://example.com/pay/{}", "GB82WEST12345698765432"),
        ("ip_address", "https://example.com/?client_ip={}", "192.88.99.1"),
    ],
)
def test_details_in_urls_are_masked_and_the_url_still_parses(kind, url, value):
    result = masked(url.format(value), URLS)
    assert result == url.format(f"%5B{kind.upper()}%5D")
    assert urlsplit(result).hostname == urlsplit(url.format(value)).hostname


@pytest.mark.parametrize(
    "url",
    [
        "https://example.com/item/13800138000?id=4111111111111111&t=1700000000",
        "https://example.com/@user/202-555-0143",
        "https://example.com/@user@social.example/1",
        "https://example.com/img/logo@2x.png",
        "https://example.com/img/logo%402x.png",
        "https://example.com/npm/react@18.2.0/index.js",
        "https://example.com:8080/maps/@51.5007,-0.1246,17z",
        "http://192.88.99.1:8080/a?v=120.1.2.3&hotel=12345678&compass=north",
        "http://[2620:4f:8000::6]/",
        "https://example.com/%E4%B8%AD%E6%96%87?q=100%25&%zz",
    ],
)
def test_ordinary_urls_stay(url):
    assert masked(url, URLS) == url
