import codecs
import gzip
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.charset import is_binary, to_utf8

SIMPLIFIED = "今天早上下了一场小雨，我们决定留在家里读书，下午再去河边的市场买菜。"
TRADITIONAL = "今天早上下了一場小雨，我們決定留在家裡讀書，下午再去河邊的市場買菜。"
JAPANESE = "今朝は小雨が降ったので、家で本を読んでから、午後に川沿いの市場へ行きました。"
RUSSIAN = "Утром шёл небольшой дождь, и мы решили остаться дома, а днём сходить на рынок."
TEXTS = [
    (SIMPLIFIED, "gbk", "gb2312"),
    (SIMPLIFIED + "𠮷", "gb18030", "GBK"),
    (TRADITIONAL, "gbk", "gbk"),
    (TRADITIONAL, "big5", "big5"),
    (JAPANESE + "①", "cp932", "Shift_JIS"),
    (JAPANESE, "euc_jp", "euc-jp"),
    (JAPANESE, "iso2022_jp", "iso-2022-jp"),
    ("아침에 비가 조금 와서 집에서 책을 읽다가 오후에 시장에 갔습니다.", "cp949", "euc-kr"),
    (RUSSIAN, "cp1251", "windows-1251"),
    (RUSSIAN, "koi8_r", "koi8-r"),
    ("Il a plu ce matin : l’été s’achève déjà, et le marché a fermé très tôt.", "cp1252", "latin1"),
    (SIMPLIFIED, "utf-8", "utf-8"),
    (SIMPLIFIED, "utf-8-sig", "utf-8"),
    (SIMPLIFIED, "utf-16", "utf-16"),
    (SIMPLIFIED, "utf-16-be", "utf-16"),
]
texts = pytest.mark.parametrize(("text", "codec", "label"), TEXTS, ids=[row[1] for row in TEXTS])


@texts
def test_right_wrong_and_missing_declarations_give_the_same_text(text, codec, label):
    for declared in (label, None, "utf-8", "ISO-8859-1", "gbk", "big5", "utf-16", "nonsense"):
        page = f"<html><p>{text}</p>"
        assert to_utf8(page.encode(codec), declared).decode() == page
        page = f'<meta charset="{declared}"><p>{text}</p>'
        assert to_utf8(page.encode(codec)).decode() == page
        assert not is_binary(page.encode(codec))


@texts
def test_a_character_cut_short_at_the_end_is_dropped(text, codec, label):
    page = f"<p>{text}"
    for lost in range(1, 6):
        found = to_utf8(page.encode(codec)[:-lost], label).decode()
        assert page.startswith(found)
        assert len(found) >= len(page) - lost


@pytest.mark.parametrize(
    ("text", "label"),
    [("<p>10 €", "iso-8859-15"), ("<p>中文", "gbk"), ("<p>中文", "big5"), ("café", "latin1")],
)
def test_a_declaration_decides_when_there_is_little_to_go_on(text, label):
    assert to_utf8(text.encode(label), label).decode() == text
    page = f"<meta http-equiv=Content-Type content='text/html; charset={label}'>{text}"
    assert to_utf8(page.encode(label), "utf-8").decode() == page


@pytest.mark.parametrize("declared", [None, "iso-8859-1"])
def test_repeated_marks_are_not_taken_for_letters(declared):
    page = 'menu("   » AUDIO/VIDEO");\n' * 40
    assert to_utf8(page.encode("cp1252"), declared).decode() == page


@pytest.mark.parametrize("text", [SIMPLIFIED, "It’s mostly ASCII"])
def test_stray_bytes_leave_utf8_as_it_is(text):
    body = b"<p>\xa9 caf\xe9 </p>" + text.encode()
    assert to_utf8(body, "iso-8859-1").decode() == f"<p>© café </p>{text}"


def test_a_comment_in_another_charset_does_not_decide_for_the_page():
    body = b"<!--%b-->" % (SIMPLIFIED * 80).encode("gbk") + (TRADITIONAL * 400).encode()
    assert to_utf8(body).decode().endswith(TRADITIONAL * 400)


@pytest.mark.parametrize("codec", ["gbk", "big5", "utf-8"])
def test_a_teaser_cut_mid_character_spoils_only_itself(codec):
    body = b"<a>%b...</a>" % "今天".encode(codec)[:-1] + TRADITIONAL.encode(codec)
    assert to_utf8(body).decode() == f"<a>今\ufffd...</a>{TRADITIONAL}"


@given(st.binary() | st.text().map(str.encode), st.none() | st.text(st.characters(), max_size=4))
def test_the_result_is_always_utf8_without_a_mark(body, declared):
    utf8 = to_utf8(codecs.BOM_UTF8 * 2 + body, declared)
    assert not utf8.decode().startswith("\ufeff")


def test_real_texts_survive_their_legacy_charsets(data):
    codecs_by_language = {
        "zh": "gbk", "ja": "cp932", "ko": "cp949", "ru": "cp1251", "uk": "cp1251", "th": "cp874",
        "el": "cp1253", "he": "cp1255", "ar": "cp1256", "tr": "cp1254", "pl": "iso8859-2",
        "cs": "cp1250", "de": "cp1252", "fr": "cp1252", "es": "cp1252",
    }  # fmt: skip
    with gzip.open(data / "text/languages.jsonl.gz") as lines:
        rows = [row for row in map(json.loads, lines) if row["language"] in codecs_by_language]
    assert len(rows) == 150
    for row in rows:
        codec = codecs_by_language[row["language"]]
        body = row["text"].encode(codec, "ignore")
        for declared in (None, "utf-8", "iso-8859-1"):
            assert to_utf8(body, declared).decode() == body.decode(codec)


def test_an_escape_that_never_ends_is_dropped():
    assert to_utf8("日本語".encode("iso2022_jp") + b"\x1b(" + b"a" * 12) == "日本語".encode()
