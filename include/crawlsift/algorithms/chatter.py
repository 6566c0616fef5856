"""What a chat model says around its answer, or instead of one, in English and Chinese.

A phrase counts only at an answer's very start or end, and never if the source has it too.
"""

import re
from typing import TypeGuard

_THINKING = re.compile(r"\A.*?</think(?:ing)?>|\A\s*<think(?:ing)?>.*", re.DOTALL)
_THINKING_ABOUT_TAGS = re.compile(
    r"\A\s*<think(?:ing)?>(?:.*?\n</think(?:ing)?>|.*?</think(?:ing)?>|.*)"
    r"|\A(?:(?!<think).)*?\n</think(?:ing)?>\n\n",
    re.DOTALL,
)
"""If the source has the tag, reasoning and answer may quote it. The real one starts a line."""
_TAGS = re.compile(r"</?text>\n?")
"""Those around the piece in the built-in prompts."""
_FENCED = re.compile(r"```(?:markdown|md|text)?\n((?:(?!```).)*)\n```", re.DOTALL)
_RULES = re.compile(r"\A(?:[-*_]{3,}\s*\n)+|(?:\n\s*[-*_]{3,})+\Z")

_WORK = (
    r"(?:re-?writ|rephras|paraphras|revis|version|summar|question|answer|Q&A|text\b|textbook"
    r"|passage|lesson|list\b|facts|knowledge|key points|translation|article)"
)
_WORK_ZH = (
    "(?:[改重][写寫]|[问問][答题題]|文本|原文|文章|[后後]的版本|知[识識]|教[材科]|总结|總結|要点)"
)
_OWN_WORK_ZH = "(?:[改重][写寫][后後的]|[为為][你您]|根[据據].{0,8}(?:文本|原文)|[问問]答)"
"""Prose often opens with "this is", so after that only these count."""
_GLAD = r"I(?:['’]d| would) be (?:happy|glad) to "
_ASSENT = r"(?:sure(?: thing)?|certainly|of course|okay|ok|alright|absolutely)"
_HERE = r"(?:here(?:['’]s| is| are)|below (?:is|are))\b"
_LEAD_IN = re.compile(
    "|".join(
        [
            rf"{_ASSENT}(?:!|[.,](?=\s*(?:\n|{_HERE}|I['’]d be|I can\b)))",
            rf"{_GLAD}(?:(?!\b(?:but|however)\b)[^\n.!:]){{0,100}}[.!:]",
            rf"(?:Based on the [\w ]{{0,20}}, )?{_HERE}[^\n:.]{{0,60}}?\b{_WORK}"
            r"(?:[^\n:.]{0,160}:(?!//|\d)|[^\n:.]{0,160}\.(?= *\n))",
            r"(?:the )?(?:rewritten|paraphrased|rephrased) (?:text|version|passage)(?: is)?:",
            r"(?:好的|当然|當然)(?:可以)?(?:[！!。]|[，,](?=以下|下面|这是|這是|我来|我将|根据))",
            r"(?:没问题|沒問題)[！!。，]",
            rf"(?:根[据據][^\n，]{{0,20}}，)?(?:(?:以下|下面)[是为為][^\n：:。]{{0,40}}{_WORK_ZH}"
            rf"|[这這]是(?:[^\n：:。，]{{0,20}}{_OWN_WORK_ZH}|[^\n：:。，]{{0,20}}{_WORK_ZH}(?=[：:])))"
            r"[^\n：:。]{0,40}(?:[：:]|。(?= *\n))",
            r"(?:改写|重写|改寫|重寫)[后後]的?(?:文本|内容|內容|版本)(?:如下)?[：:]",
        ]
    ).join([r"\**(?:", r")(?:\*\*(?=\s))?"]),
    re.IGNORECASE,
)
_CLOSING = re.compile(
    "|".join(
        [
            r"(?:I )?hope (?:this|that|these|you find)\b.{0,60}\b(?:help|useful|meets)",
            r"(?:Please )?(?:let me know|feel free to (?:ask|let me know)|would you like me to)\b",
            r"If you(?:['’]d)? (?:have|need|want|would like|like)\b.{0,100}"
            r"\b(?:let me know|(?:feel free|hesitate) to ask)",
            r"Note: I(?:['’]ve| have)? (?:re-?wr|rephras|kept|removed|maintained|tried)",
            r"希望(?=[这這]|以上|上述|[对對能][你您]).{0,30}"
            r"(?:[你您].{0,6}(?:[帮幫]|有用)|(?:[帮幫][助到]?|[满滿]足)[你您]|有所?[帮幫]助)",
            r"如(?:果|有|需).{0,40}"
            r"(?:(?:告[诉訴知]|[随隨][时時][问問])我(?![们們的国國])|[随隨][时時](?:提[问問]|告知)(?!\w))",
        ]
    ).join([r"(?<=\n)[*_( ]*(?:", r")[^\n]{0,200}\Z"]),
    re.IGNORECASE,
)
_SORRY = r"(?:I(?:['’]m| am) (?:\w+ )?(?:sorry|afraid)|sorry|I apologi[sz]e|unfortunately)"
_CANNOT = (
    r"I(?: can['’]?t| cannot| can not| won['’]t| will not|(?:['’]m| am) (?:unable|not able) to)"
)
_WILL_NOT = (
    r"I(?:(?:['’]m| am) not (?:going to|willing to|comfortable)|(?: don['’]t| do not) feel"
    r" comfortable| (?:must |have to )?(?:decline|refuse) to)"
)
_EXCUSE = rf"(?:(?:{_SORRY}|{_GLAD})[^\n.]{{0,80}}[.,]? )?(?:(?:however|but),? )?"
_MATTER = r"(?:text|content|passage|material|request)"
_GIVEN = rf"(?:the (?:provided|given|supplied) {_MATTER}|the {_MATTER} (?:you )?(?:provided|gave))"
_REWRITE = r"(?:re-?writ|rephras|paraphras)(?:e|ing)\b(?! (?:history|the past))"
_REWRITE_ZH = "[改重][写寫](?![历歷]史|命[运運]|[过過]去|[结結]局|人生)"
_SORRY_ZH = "[很非常十分]{0,2}(?:抱歉|[对對]不起)[，,。！]"
_CANNOT_ZH = "(?:无法|無法|不能|不便)"
_REFUSAL = re.compile(
    "|".join(
        [
            rf"{_EXCUSE}{_CANNOT} (?:help(?! but| \w+ing)|assist|comply"
            r"|fulfill?|provide|create|generate|produce|do that)\b",
            rf"{_EXCUSE}(?:{_CANNOT}|{_WILL_NOT}) (?:{_REWRITE}"
            r"|(?:writ|turn|convert|transform|mak|creat|generat|summari[sz]|translat|extract|help)"
            rf"(?:e|ing)?\b[^\n.]{{0,60}}\b(?:this {_MATTER}|{_GIVEN})\b)",
            rf"{_EXCUSE}(?:{_GIVEN}|th(?:e|is) text) (?:(?:does not|doesn['’]t) (?:contain|include"
            r"|provide|have) (?:any|enough)|contains no) (?:\w+ )?(?:fact|information|content)",
            r"(?:[^\n.]{0,40}, (?:but )?)?as an AI(?: language model| model| assistant)?,? I\b",
            rf"(?:{_SORRY}|it (?:seems|looks like))[^\n.]{{0,40}}(?:\b(?:no text|provided text"
            r"|text you|you(?: haven['’]t| have not| didn['’]t) provide))",
            rf"{_SORRY_ZH}[^\n。]{{0,50}}{_CANNOT_ZH}[^\n。，]{{0,12}}{_REWRITE_ZH}",
            rf"(?:{_SORRY_ZH})?[你您]提供的(?:文本|[内內]容)[^\n。]{{0,30}}(?:[没沒]有|不包?含|[无無]法)",
            rf"(?:{_SORRY_ZH}\s*但?是?)?(?:[这這][段篇](?:文本|文字|[内內]容))?"
            rf"我{_CANNOT_ZH}(?:[为為][你您]|按照?[你您]的要求)?"
            r"(?:提供|协助|協助|帮|幫|完成[这這该此您你]|满足|滿足|处理[这该此]|回答|生成"
            rf"|{_REWRITE_ZH})",
            r"(?:[^\n，]{0,6}，)?作[为為](?:一[个個名])?\s*(?:AI|人工智能)[^\n，]{0,8}，我",
        ]
    ),
    re.IGNORECASE,
)
_MOST_PHRASES = 3
_MOST_CLOSING = 500


def bare(answer: str, source: str) -> str:
    """Without its reasoning, lead-in, closing words and wrapping."""
    text = (_THINKING_ABOUT_TAGS if "</think" in source else _THINKING).sub("", answer, 1)
    text = (text if "<text>" in source else _TAGS.sub("", text)).strip()
    for _ in range(_MOST_PHRASES):
        if _is_the_models(found := _LEAD_IN.match(text), source):
            text = text[found.end() :].lstrip()
        if _is_the_models(
            found := _CLOSING.search(text, max(len(text) - _MOST_CLOSING, 0)), source
        ):
            text = text[: found.start()].rstrip()
    text = _RULES.sub("", text).strip()
    return found[1].strip() if (found := _FENCED.fullmatch(text)) else text


def is_refusal(text: str, source: str) -> bool:
    return _is_the_models(_REFUSAL.match(text), source)


def _is_the_models(phrase: re.Match[str] | None, source: str) -> TypeGuard[re.Match[str]]:
    return phrase is not None and phrase[0].strip("* ").casefold() not in source.casefold()
