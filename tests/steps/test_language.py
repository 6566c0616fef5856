import hashlib

import numpy as np
import pyarrow as pa
import pycld2
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import parse_overrides
from crawlsift.steps.fasttext_model import load_fasttext
from crawlsift.steps.language import Language

ENGLISH = "The river rises in the hills and reaches the sea after a long and winding course. "
GERMAN = "Der Fluss entspringt in den Bergen und erreicht nach einem langen Weg das Meer. "
SIMPLIFIED = "这条河发源于山区，经过漫长而曲折的河道之后流入大海。"
TRADITIONAL = "這條河發源於山區，經過漫長而曲折的河道之後流入大海。"
JAPANESE = "この川は山から始まり、長く曲がりくねった道のりを経て海に注ぎます。"
HEBREW = "הנהר מתחיל בהרים ומגיע אל הים אחרי דרך ארוכה ומפותלת מאוד. "
CODE = "for name in names:\n    print(open(name).read())  # show what the file contains\n"


def judge(texts, **settings):
    """Each text's language, score, and first reason for rejection."""
    outcome = Language(**settings)(pa.record_batch({"text": pa.array(texts, pa.string())}))
    reasons = [
        next((rejection.reason for rejection in outcome.rejections if rejection.rows[row]), None)
        for row in range(len(texts))
    ]
    columns = outcome.columns
    return columns["language"].to_pylist(), columns["language_score"].to_pylist(), reasons


@pytest.fixture
def train(tmp_path):
    """Fits a real, tiny fastText model to one text per label."""
    import fasttext

    def train(texts):
        lines = "".join(f"__label__{label} {text}\n" for label, text in texts.items())
        (tmp_path / "lines.txt").write_text(lines * 50)
        model = fasttext.train_supervised(
            str(tmp_path / "lines.txt"), dim=8, epoch=20, lr=1.0, thread=1, verbose=0
        )
        model.save_model(str(tmp_path / "model.bin"))
        return str(tmp_path / "model.bin")

    return train


def test_languages_get_their_current_iso_codes():
    languages, scores, reasons = judge([ENGLISH, SIMPLIFIED, TRADITIONAL, JAPANESE, HEBREW])
    assert languages == ["en", "zh", "zh", "ja", "he"]
    assert min(scores) > 0.9
    assert reasons == [None] * 5


def test_the_two_chinese_scripts_add_up():
    languages, scores, _ = judge([SIMPLIFIED * 5 + TRADITIONAL * 5])
    assert languages == ["zh"]
    assert scores[0] > 0.9


def test_chinese_with_mostly_code_stays_chinese():
    assert judge([SIMPLIFIED * 6 + CODE * 25])[::2] == (["zh"], [None])


def test_english_that_quotes_chinese_stays_english():
    assert judge([(ENGLISH * 10 + SIMPLIFIED) * 3])[0] == ["en"]


def test_boilerplate_at_the_ends_does_not_decide():
    assert judge([ENGLISH * 10 + GERMAN * 200 + ENGLISH * 10])[0] == ["de"]


def test_a_sample_that_falls_on_tables_is_taken_again():
    table = "12 34 56 78\n" * 20
    assert judge([(ENGLISH * 3 + table + ENGLISH * 3) * 4])[0] == ["en"]


def test_each_rejection_has_its_reason():
    texts = [ENGLISH, GERMAN, ENGLISH * 4 + GERMAN * 4, "12 34", "", None]
    languages, _, reasons = judge(texts, keep="en", min_score=0.8)
    assert reasons[:3] == [None, "language_not_kept", "language_low_score"]
    assert reasons[3:] == ["language_undetermined"] * 3
    assert languages[3:] == ["und"] * 3


def test_an_empty_batch_has_typed_columns():
    columns = Language()(pa.record_batch({"text": pa.array([], pa.string())})).columns
    assert [column.type for column in columns.values()] == [pa.string(), pa.float64()]


def test_no_character_makes_cld2_raise():
    everything = "".join(chr(point) for point in range(0x110000) if not 0xD800 <= point < 0xE000)
    assert len(judge([everything], sample_bytes=None)[0]) == 1
    assert judge([ENGLISH + "\x00\x1b\x85\ufffe" + ENGLISH])[0] == ["en"]


@given(st.lists(st.text() | st.sampled_from([ENGLISH * 30, SIMPLIFIED * 30]), max_size=5))
def test_a_text_is_judged_alike_in_any_batch(texts):
    languages, scores, _ = judge(texts, sample_bytes=100)
    for text, language, score in zip(texts, languages, scores, strict=True):
        assert judge([text], sample_bytes=100)[:2] == ([language], [score])
        assert 0 <= score <= 1


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("EN", ("en",)),
        ("en,zh", ("en", "zh")),
        ("zh, en", ("en", "zh")),
        ("[zh-CN, zh_TW, cmn_Hani, chi]", ("zh",)),
        ("[eng, ger, iw, jw, arb, ceb, yue]", ("ar", "ceb", "de", "en", "he", "jv", "yue")),
        ("no", ("no",)),
        ("[sv, no, nb, nn]", ("nn", "no", "sv")),
        ("[tl, fil]", ("tl",)),
        ("[]", ()),
        ("null", ()),
    ],
)
def test_keep_takes_the_spellings_that_people_type(typed, kept):
    assert Language(**parse_overrides([f"keep={typed}"])).keep == kept


@pytest.mark.parametrize("typed", ["english", "cn", "jp", "en,xx", "und", "../en", True, 7])
def test_keep_refuses_what_is_no_language(typed):
    with pytest.raises(ValidationError, match="is not an ISO 639 language code"):
        Language(keep=typed)


def test_glotlid_labels_become_iso_codes(train):
    texts = {"eng_Latn": ENGLISH, "cmn_Hani": SIMPLIFIED, "als_Latn": "lumi", "zxx_Zzzz": "qqq"}
    languages, scores, _ = judge([*texts.values(), "12 34"], model=train(texts))
    assert languages == ["en", "zh", "sq", "und", "und"]
    assert 0.9 < scores[0] <= 1


def test_models_names_what_decides_the_labels(train, tmp_path):
    model = train({"en": ENGLISH, "de": GERMAN})
    digest = hashlib.sha256((tmp_path / "model.bin").read_bytes()).hexdigest()
    assert Language(model=model).models()["language"] == digest
    assert pycld2.VERSION in Language().models()["cld2"]


def test_a_language_that_the_model_cannot_name_is_refused_before_any_work(train):
    for model in (None, train({"en": ENGLISH, "de": GERMAN})):
        assert Language(model=model, keep="en, de").models()
        with pytest.raises(CrawlsiftError, match="never says 'yue'"):
            Language(model=model, keep="en, yue").models()


def test_a_replaced_model_is_the_one_that_judges(train):
    for code in ("en", "de"):
        assert judge([ENGLISH], model=train({code: ENGLISH, "zh": SIMPLIFIED}))[0] == [code]


def test_a_model_of_something_else_is_refused_without_its_signature(train, monkeypatch):
    model = load_fasttext(train({"hq": ENGLISH, "cc": GERMAN}))
    monkeypatch.setattr("crawlsift.steps.language.load_fasttext", lambda _: model)
    with pytest.raises(CrawlsiftError, match=r"of https://a.example/lid.bin are not languages"):
        judge([ENGLISH], model="https://a.example/lid.bin?X-Amz-Signature=secret")


@pytest.mark.parametrize("content", [None, b"", b"<html>Not found</html>"])
def test_a_missing_or_broken_model_is_named(tmp_path, content):
    if content is not None:
        (tmp_path / "broken.bin").write_bytes(content)
    with pytest.raises(CrawlsiftError, match=r"broken\.bin"):
        judge([ENGLISH], model=str(tmp_path / "broken.bin"))


def test_without_sampling_the_score_is_fasttext_s_own(lid_176):
    text = (ENGLISH + "\n" + SIMPLIFIED) * 40
    ((label, probability),) = load_fasttext(str(lid_176)).predict(text, top=1).items()
    assert judge([text], model=str(lid_176), sample_bytes=None)[:2] == ([label], [probability])


def test_accuracy_on_75_languages(real):
    expected = [{"nb": "no"}.get(code, code) for code in real("languages", "language")]
    assert np.mean(np.equal(judge(real("languages"))[0], expected)) > 0.97


@pytest.mark.parametrize(("name", "least"), [("wikipedia-zh", 0.999), ("web-zh", 0.985)])
def test_accuracy_on_chinese(real, name, least):
    assert np.mean(np.equal(judge(real(name))[0], "zh")) > least
