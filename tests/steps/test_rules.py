import random
from collections import Counter

import pyarrow as pa
import pytest
from pydantic import ValidationError

from crawlsift.steps.rules import Rules
from crawlsift.steps.rules.languages import norms_of

ENGLISH = """\
The harbour wakes before the town does, and the first boats leave while it is still dark.
By seven the market has opened, with crates of mackerel stacked along the northern wall.
Buyers from inland restaurants walk between them, arguing cheerfully about every price.
Most families here have fished for generations, although few children now want that life.
A new museum on the quay tells their story through letters, nets and faded photographs.
Visitors who stay until evening can watch the whole fleet come home past the lighthouse."""
CHINESE = """\
小镇坐落在两条河流交汇的地方，清晨总有薄雾从水面升起。
居民大多以种茶为生，每年春天都要请外地的工人上山帮忙采摘。
近几年通了高速公路，周末来参观古桥和祠堂的游客渐渐多了起来。
年轻人于是把老房子改成客栈，也有人在网上出售自家做的点心。
镇政府打算修复沿岸的码头，同时限制车辆进入狭窄的旧街区。"""
TECHNICAL = r"""Computing the variance
The variance tells how far a set of numbers lies from its mean, and one pass is enough to find it.
Let $x_1, \dots, x_n$ be the sample and let $\mu = \frac{1}{n} \sum_i x_i$ be its mean.
$\sigma^2 = \frac{1}{n} \sum_i (x_i - \mu)^2$
In JavaScript
function variance(xs) {
    const mean = xs.reduce((a, b) => a + b, 0) / xs.length;
    let total = 0;
    for (const x of xs) {
        total += (x - mean) ** 2;
    }
    return total / xs.length + xs[0] * 0;
}
Size | Seconds | Error
1,000 | 0.01 | 0.5%
10,000 | 0.09 | 0.2%
100,000 | 0.95 | 0.1%
Rounding errors grow with longer inputs, so careful libraries keep a running correction as well."""
EN_KEYWORDS = "cheap shoes,best price,buy online,free shipping,outlet store,top deals,coupon code"
ZH_KEYWORDS = "北京搬家,搬家公司,价格便宜,上门服务,专业团队,免费估价,同城货运,收费标准"


def apply(texts, languages, settings):
    columns = {"text": texts, "language": languages}
    batch = pa.record_batch({name: pa.array(columns[name], pa.string()) for name in columns})
    return Rules.model_validate(settings)(batch)


def failures(text, language="en", **settings):
    return [each for each in apply([text], [language], settings).rejections if each.rows[0]]


def reasons(text, language="en", **settings):
    return [each.reason for each in failures(text, language, **settings)]


def cleaned(text, **settings):
    return apply([text], ["en"], settings).columns["text"][0].as_py()


def on_each_line(form, text=ENGLISH):
    return "\n".join(map(form.format, text.split("\n")))


def stuffed(keywords, glue, stop):
    choose = random.Random(0).choice
    lines = (
        "".join(choose(keywords.split(",")) + choose(glue) for _ in range(7)) for _ in range(12)
    )
    return "\n".join(line.strip() + stop for line in lines)


def survivors(texts, languages):
    rejections = apply(texts, languages, {}).rejections
    return [name for row, name in enumerate(languages) if not any(r.rows[row] for r in rejections)]


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (ENGLISH, "en"),
        (ENGLISH.replace("\n", "\r\n\r\n"), "en"),
        (TECHNICAL, "en"),
        (CHINESE, "zh"),
        (CHINESE, "yue"),
        (CHINESE, None),
    ],
)
def test_good_pages_pass_unchanged(text, language):
    assert reasons(text, language) == []
    assert cleaned(text) == text


@pytest.mark.parametrize(
    ("reason", "text"),
    [
        ("garbled_encoding", on_each_line("“{}”").encode().decode("cp1252", "replace")),
        ("garbled_encoding", CHINESE.encode().decode("gbk", "replace")),
        ("garbled_encoding", CHINESE.encode("gbk").decode("latin-1")),
        ("leftover_markup", on_each_line('<p class="body">{}</p>')),
        ("leftover_markup", ENGLISH.replace(", ", ",&nbsp;")),
        ("too_little_prose", ENGLISH + "\nx = 1;" * 1000),
        ("sentences_too_long", ENGLISH.replace(".\n", " ") * 2),
        ("too_few_words", ENGLISH[:200]),
        ("too_many_words", "so on " * 50_001),
        ("words_too_short", " ".join(ENGLISH)),
        ("words_too_long", ENGLISH.replace(" ", "")),
        ("too_many_hashes", ENGLISH.replace(" t", " #t")),
        ("too_many_ellipses", ENGLISH.replace(" t", "... t")),
        ("too_many_bullet_lines", on_each_line("• {}")),
        ("too_many_ellipsis_lines", on_each_line("{}…")),
        ("too_few_letters", ENGLISH.replace(" ", " 12 ")),
        ("too_few_stop_words", "Boats leave early. Markets open later."),
        ("duplicate_paragraphs", ENGLISH + "\n\nMore" * 5),
        ("duplicate_lines", ENGLISH + "\nMore" * 20),
        ("duplicate_line_characters", f"{ENGLISH}\n{ENGLISH}"),
        ("top_2_gram", ENGLISH.replace(" t", " fresh mackerel t")),
        ("duplicate_10_grams", f"{ENGLISH} {ENGLISH[:200]}"),
        ("lorem_ipsum", f"{ENGLISH}\nLorem Ipsum dolor sit amet."),
        ("too_few_punctuated_lines", ENGLISH.replace(".", "")),
        ("repeated_lines", f"{ENGLISH}\n{ENGLISH}"),
        ("too_many_newlines", ENGLISH.replace(" ", "\n")),
        ("no_text_left", "We use cookies.\n\n"),
    ],
    ids=lambda value: value[:26],
)
def test_each_rule_catches_its_kind_of_page(reason, text):
    assert reason in reasons(text)


@pytest.mark.parametrize(
    ("text", "language"),
    [
        (stuffed(EN_KEYWORDS, [" the ", " and ", " with ", " to "], "."), "en"),
        (stuffed(ZH_KEYWORDS, "的是和在，", "。"), "zh"),
    ],
)
def test_keyword_stuffing_is_rejected_in_any_order(text, language):
    assert reasons(text, language)[0] == "keyword_stuffing"


@pytest.mark.parametrize(
    ("form", "text", "language"),
    [
        ("Need a plumber? Call the best team with the lowest prices today. {}", ENGLISH, "en"),
        ("哪里有最好的搬家公司？我们是本地的专业团队，欢迎来电咨询。{}", CHINESE, "zh"),
    ],
)
def test_a_filled_in_template_is_rejected(form, text, language):
    assert "duplicate_10_grams" in reasons(on_each_line(form, text), language)


def test_a_short_text_is_not_repetitive_for_being_short():
    assert reasons(ENGLISH.split("\n")[1], gopher={"min_words": 10}) == []


def test_a_rejection_tells_the_value_and_the_limit():
    (rejection,) = failures(ENGLISH, gopher={"min_words": 100})
    assert (rejection.reason, rejection.limit) == ("too_few_words", 100)
    assert rejection.value[0] == len(ENGLISH.split())


def test_each_row_gets_the_limits_of_its_language():
    outcome = apply([ENGLISH, CHINESE, ENGLISH], ["en", "cmn_Hani", "de-AT"], {})
    by_reason = {each.reason: each for each in outcome.rejections}
    assert by_reason["top_2_gram"].limit.tolist() == [0.2, 0.256, 0.169]
    assert by_reason["too_few_stop_words"].rows.tolist() == [False, False, True]


def test_a_language_in_another_script_is_not_asked_for_stop_words():
    assert norms_of("sr", "Cyrl").stop_words
    assert reasons(ENGLISH, "sr") == []


def test_an_unlisted_language_borrows_from_its_script():
    longest = {s: norms_of("xx", s).limits["max_mean_word_length"] for s in ("Hani", "Taml")}
    assert longest["Hani"] < norms_of("en", "Latn").limits["max_mean_word_length"] < longest["Taml"]


def test_a_number_holds_for_every_language():
    for text, language in ((ENGLISH, "en"), (CHINESE, "zh"), (CHINESE, None)):
        assert reasons(text, language, gopher={"min_lettered_tokens": 0.99}) == ["too_few_letters"]
        assert reasons(text, language, gopher={"stop_words": ["x"]}) == ["too_few_stop_words"]


def test_every_limit_takes_effect_and_can_be_turned_off():
    for group in ("noise", "gopher", "repetition", "c4", "fineweb"):
        limits = [name for name in getattr(Rules(), group).model_dump() if name[:4] in "min_ max_"]
        for name in set(limits) - {"max_word_length", "min_line_words"}:
            on, off = (apply([""], ["en"], {group: {name: limit}}) for limit in (1, None))
            (rule,) = {r.reason for r in on.rejections} - {r.reason for r in off.rejections}
            assert [r.limit for r in on.rejections if r.reason == rule] == [1]


def test_with_every_group_off_nothing_happens():
    off = dict.fromkeys(["noise", "gopher", "repetition", "c4", "fineweb"])
    text = "we use cookies " + "a" * 2000
    assert (reasons(text, **off), cleaned(text, **off)) == ([], text)


@pytest.mark.parametrize(
    "settings",
    [{"gopher": {"min_words": -1}}, {"c4": {"line_phrases": [""]}}, {"noise": {"max_echoes": 2}}],
)
def test_senseless_settings_are_refused(settings):
    with pytest.raises(ValidationError):
        Rules.model_validate(settings)


def test_notices_and_blobs_are_removed_and_counted():
    outcome = apply([f"This site uses COOKIES.\n{ENGLISH}\n{'Zm9v' * 300}"], ["en"], {})
    assert outcome.columns["text"].to_pylist() == [ENGLISH]
    assert outcome.tallies["lines_removed"].tolist() == [2]


def test_a_long_chinese_paragraph_is_not_one_long_word():
    paragraph = CHINESE.replace("\n", "") * 20
    assert cleaned(paragraph) == paragraph


def test_c4_as_published():
    c4 = {
        "min_line_words": 3,
        "require_terminal_punctuation": True,
        "remove_citations": True,
        "strip_lines": True,
        "max_curly_brackets": 0,
        "min_sentences": 5,
    }
    settings = {"spare_technical_lines": False, "c4": c4}
    text = "Home {\n\n  It was built in 1900.[1] \nRead more about it...\nNo stop on this line"
    assert cleaned(text, **settings) == "It was built in 1900."
    assert "too_few_sentences" in reasons(text, **settings)
    assert reasons(f"Home {{\n{ENGLISH}", **settings) == []
    assert reasons(f"{ENGLISH}\nHello there, {{name}}.", **settings) == ["curly_brackets"]


def test_finewebs_rules_read_what_c4_leaves():
    text = "\n".join([ENGLISH, *(f"Link{number}" for number in range(20))])
    fineweb = {"max_short_lines": 0.67}
    assert "too_many_short_lines" in reasons(text, fineweb=fineweb)
    assert "too_many_short_lines" not in reasons(text, fineweb=fineweb, c4={"min_line_words": 3})


def test_only_final_punctuation():
    text = on_each_line("{} See more")
    assert "too_few_punctuated_lines" not in reasons(text)
    assert "too_few_punctuated_lines" in reasons(text, fineweb={"only_final_punctuation": True})


def test_empty_batches_and_missing_texts():
    assert len(apply([], [], {}).columns["text"]) == 0
    assert reasons(None, None)[0] == "too_few_words"


def test_chinese_wikipedia_survives(real):
    texts = [text for text in real("wikipedia-zh") if len(text) >= 200]
    assert len(survivors(texts, ["zh"] * len(texts))) >= 0.98 * len(texts)


def test_no_language_is_wiped_out(real):
    languages = real("languages", "language")
    kept = Counter(survivors(real("languages"), languages))
    assert kept.total() >= 0.95 * len(languages)
    assert min(kept[language] for language in languages) >= 5
