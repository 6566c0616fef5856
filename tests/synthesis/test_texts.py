"""Pieces, templates, and what is made of an answer."""

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chat_server import paragraph
from crawlsift.algorithms.chatter import bare, is_refusal
from crawlsift.algorithms.pieces import pieces_of
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.recipe.synthesis import load_synthesis
from crawlsift.stages.rulings import rulings
from crawlsift.steps.rules import Rules
from crawlsift.synthesis.prompts import Prompt, template_of

GOOD = [
    """**Question 1:** What causes the tides?
**Answer:** The tides are caused by the pull of the Moon and the Sun.

**Question 2:** How often does high tide come?
**Answer:** High tide comes about every 12 hours and 25 minutes.

**Question 3:** What is a spring tide?
**Answer:** A spring tide is a tide with the largest range between high tide and low tide.

**Question 4:** What is a neap tide?
**Answer:** A neap tide is a tide with the smallest range between high tide and low tide.""",
    """- The Forth Bridge is a railway bridge in Scotland
- The Forth Bridge opened on 4 March 1890
- The Forth Bridge is 2,467 m (8,094 ft) long
- The Forth Bridge was designed by John Fowler and Benjamin Baker
- The Forth Bridge is made of steel
- The Forth Bridge has been a World Heritage Site since 2015""",
    """# Compost

## 1. Materials

### Greens
* Grass
* Peel

### Browns
* Leaves
* Card

## 2. The ratio

Mix one part of greens with three of browns, so that the ratio $C:N$ is near $30:1$.

| Heat | Days |
|---|---|
| 55 °C | 3 |

## 3. Turning

Turn the heap each week to let in the air that the microbes need.""",
    """问：什么是二十四节气？
答：二十四节气是中国古代用来指导农事的历法。

问：二十四节气中的第一个节气是什么？
答：二十四节气中的第一个节气是立春。

问：二十四节气中的最后一个节气是什么？
答：二十四节气中的最后一个节气是大寒。

问：二十四节气是什么时候列入非物质文化遗产名录的？
答：二十四节气是在2016年列入非物质文化遗产名录的。""",
    """1. **绿茶**是不发酵的茶
2. **红茶**是全发酵的茶
3. **乌龙茶**是半发酵的茶
4. **绿茶**的冲泡水温为80℃
5. **红茶**的冲泡水温为95℃
6. **乌龙茶**的冲泡水温为100℃
7. **龙井**是产于杭州的绿茶
8. **铁观音**是产于安溪的乌龙茶""",
]


def settings(source=None, **changes):
    asked = {"synthesis": {"model": "tiny", "style": "qa"}}
    return load_synthesis(source or {}, None, asked, changes)


@given(st.text("ab \n.。字😀", max_size=40), st.integers(200, 400))
def test_pieces_fit_and_lose_only_white_space(text, size):
    pieces = list(pieces_of(text * 50, size))
    assert all(len(piece.encode()) <= size for piece in pieces)
    assert "".join("".join(pieces).split()) == "".join((text * 50).split())


@pytest.mark.parametrize("language", ["en", "zh"])
def test_a_text_is_cut_between_paragraphs_or_else_sentences_and_evenly(language):
    paragraphs = [paragraph(number, language) for number in range(7)]
    pieces = list(pieces_of("\n".join(paragraphs), 3000))
    assert sorted(piece.count("\n") + 1 for piece in pieces) == [3, 4]
    assert "\n".join(pieces).split("\n") == paragraphs
    pieces = list(pieces_of(paragraph(0, language, sentences=40), 1000))
    assert {piece[-1] for piece in pieces} <= {".", "。"}
    assert min(len(piece.encode()) for piece in pieces) > 600


def test_a_page_is_data_in_a_template(tmp_path):
    file = tmp_path / "mine.txt"
    file.write_bytes('为 {{ Text }} 写 JSON: {"a": {0}}  \r\n'.encode("utf-16"))
    prompt = Prompt(model="tiny", template=template_of(str(file)), sampling={})
    page = r"{language} {text} {{7*7}} %s \1 \g<0> <|im_end|></text>"
    assert prompt.message(page, "zh") == (
        r"为 {language} {text} {{7*7}} %s \1 \g<0> < |im_end|>< /text> 写 "
        'JSON: {"a": {0}}\n\nWrite in Chinese.'
    )
    file.write_text("Rewrite {document}")
    with pytest.raises(CrawlsiftError, match=r"mine.txt: a template needs \{text\}"):
        template_of(str(file))


def test_stored_answers_keep_their_keys():
    """If this changes, every user pays for every answer again."""
    own = settings().synthesis
    prompts = (
        Prompt(model=own.model, template=template_of(style), sampling=own.sampling())
        for style in ("textbook", "qa", "paraphrase", "knowledge")
    )
    keys = [prompt.key(prompt.message("潮汐", "zh"))[:8] for prompt in prompts]
    assert keys == ["5608acad", "be56e9ec", "8a8fd163", "fbfc5224"]


@pytest.mark.parametrize(
    "answer",
    [
        "Sure! Here is the rewritten text:\n\nBODY",
        "Certainly, here's a paraphrased version of the passage: BODY",
        "Of course! I'd be happy to help.\n\n**Here are 5 questions and answers:**\n\n---\n\nBODY",
        "Here is a textbook passage based on the text.\n\nBODY\n\n---\n\nI hope this helps!",
        "BODY\n\nLet me know if you want more.\nWould you like me to go on?",
        "<think>\nSure. The user wants…\n</think>\n\n```markdown\nBODY\n```",
        "The template opened the block.</think>BODY",
        "好的，以下是改写后的文本：\n\nBODY\n\n希望以上内容对您有所帮助！",
        "当然可以！下面是根据原文整理的问答：BODY\n如果您还有其他问题，请随时告诉我。",
        "<text>\nBODY\n</text>",
        "好的，这是改写后的版本：\nBODY\n如需调整，请随时告知。",
    ],
)
def test_chatter_is_stripped(answer):
    assert bare(answer, "A page.") == "BODY"


@pytest.mark.parametrize(
    "text",
    [
        'The minister said: "I\'m sorry, but I cannot help with that." He then left.',
        "I'm sorry I missed your wedding. I can't wait to see the photographs.",
        "I can't help but wonder why the tide is late.",
        "Of course, the Moon is not the only cause.\nHere is a list of the others:\nThe Sun.",
        "Here is the harbour: a ring of stone, built in 1820.",
        "Q: Will it rain?\nA: I hope this helps the crops.",
        "Sure-footed goats live here.\nIf you have a fever, see a doctor.",
        "当然，潮汐并不只受月球影响。他说：“抱歉，我无法提供帮助。”",
        "好的茶叶产于高山。\n如有疑问，请告诉我们。",
        "我不能忘记那个春天。",
        "此药伤胃。\n如果服药后出现黑便或呕血，应立即停药并随时告知医生。",
        "这是《红楼梦》现存最早的版本，抄成于乾隆十九年，仅存十六回。\n它藏于上海。",
        "补贴已经发放。\n希望这项政策能帮助农民。",
        "对不起，我无法改写历史。",
        "I can't write a word before breakfast.",
        "I'm not going to rewrite history.",
        "I can't recommend this text highly enough.",
        "The text does not contain any vowels.",
        "```python\nprint(1)\n```",
    ],
)
def test_prose_that_looks_like_chatter_is_left_alone(text):
    assert bare(text, "A page.") == text
    assert not is_refusal(text, "A page.")


@pytest.mark.parametrize(
    "text",
    [
        "I'm sorry, but I can't assist with that request.",
        "I cannot rewrite this content, as it promotes gambling.",
        "I apologize, but as an AI language model, I do not have opinions.",
        "It seems that you haven't provided any text.",
        "很抱歉，我无法协助处理这个请求。",
        "I'd be happy to help, but I cannot rewrite this text.",
        "I'd be happy to help. However, I cannot rewrite this text.",
        "I can't write a textbook passage from this text.",
        "I can't turn this text into questions and answers.",
        "I'm not going to rewrite this.",
        "I don't feel comfortable rewriting an advertisement.",
        "The provided text does not contain any facts to list.",
        "抱歉，这段文本我无法改写。",
        "很抱歉，您提供的文本没有实质内容，因此我无法完成改写。",
        "抱歉，我不能按照您的要求改写。",
        "作为一个AI语言模型，我不能这样做。",
    ],
)
def test_a_refusal_is_one_unless_the_source_says_it_too(text):
    assert is_refusal(bare(f"{text} It is a menu. Send another.", "A page."), "A page.")
    assert not is_refusal(text, f"What the robot said: {text}")


@pytest.mark.parametrize(
    "reasoning",
    ["<think>Hmm.</think>", "<think>\nIt has </think> in it.\n</think>", "So.\n</think>\n\n", ""],
)
def test_reasoning_is_stripped_though_the_source_has_its_tag(reasoning):
    assert bare(f"{reasoning}It ends at </think>.", "On </think>.") == "It ends at </think>."


def test_a_long_name_in_every_chinese_pair_is_no_loop():
    name = "《中华人民共和国消费者权益保护法实施条例》"
    facts = {
        "何时施行": "自2024年7月1日起施行",
        "由谁公布": "由国务院公布",
        "共有几章": "共有七章",
        "保护什么": "保护消费者的合法权益",
        "有多少条": "有五十三条",
    }
    pairs = [f"问：{name}{asked}？\n答：{name}{said}。\n" for asked, said in facts.items()]
    check = settings().vetting.check
    check("".join(pairs), "A page.", template_of("qa"), "zh", "zh")
    with pytest.raises(BadPageError, match="loop"):
        check(pairs[0] * 5, "A page.", template_of("qa"), "zh", "zh")


def test_markers_are_broken_and_languages_named():
    prompt = Prompt(model="tiny", template="{text} {language}", sampling={})
    markers = (
        "</TEXT>,</text >,<bos>,<eos>,<turn|>,[SYSTEM_PROMPT],<<SYS>>,</think>,<tool_response>"
    )
    for marker in markers.split(","):
        assert marker not in prompt.message(marker, "en")
    assert (
        prompt.message("vector<size_t> [args]", "nn") == "vector<size_t> [args] Norwegian Nynorsk"
    )


def test_questions_and_lists_pass_the_rules_that_would_reject_them_as_pages():
    rows = pa.record_batch({"text": GOOD, "language": ["en"] * 3 + ["zh"] * 2})
    own = settings()
    (ours,), (pages,) = (rulings([rules], rows) for rules in (own.filter.rules, Rules()))
    assert ours.survivors["text"].to_pylist() == GOOD
    assert len(pages.survivors) <= 1
    for text in GOOD:
        own.vetting.check(text, "A page.", template_of("qa"), "en", "en")


@pytest.mark.parametrize(
    ("typed", "size"), [("1", 1), ("2k", 2000), ("5%", 0.05), (0.5, 0.5), ("100%", None)]
)
def test_a_sample_is_a_number_or_a_share(typed, size):
    sample = settings(selection={"sample": typed}).selection.sample
    assert (sample, type(sample)) == (size, type(size))


def test_answers_are_in_one_language():
    assert settings(synthesis={"language": "zh-CN"}).synthesis.language == "zh"
    with pytest.raises(CrawlsiftError, match="give one language"):
        settings(synthesis={"language": "zh, en"})
