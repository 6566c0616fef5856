"""Made-up English and Chinese of two grades, and the formatting that sources give it."""

import random
import re

import pyarrow as pa

from corpus import write_rows
from crawlsift.documents import DOCUMENTS

# A sentence is one choice from each of three slots.
SLOTS = {
    ("en", "good"): (
        "The river|An early survey|The eastern province|This well-known theory|The old harbour",
        "was described by|depends largely on|had been shaped by|is explained, in part, by",
        "the slow erosion of the valley.|a series of long winters.|the growth of trade in 1,840.",
    ),
    ("en", "poor"): (
        "Click here and|Hurry, friends, and|You should|Sign up today and|Do not wait, just",
        "buy your|grab our best|order the cheapest|win some top-rated",
        "watches with free shipping!|coupons right now!|deals for only 9.99 dollars!",
    ),
    ("zh", "good"): (
        "这条河流|早期的调查|东部的省份|这个理论|古老的港口",
        "主要取决于|曾经记载了|长期受制于|部分说明了",
        "山谷的缓慢侵蚀。|连续多年的严冬。|沿海贸易的发展。",
    ),
    ("zh", "poor"): (
        "点击这里|朋友们赶快|你马上就能|今天注册|不要再等",
        "购买我们的|领取超值的|订购最便宜的|免费赢得",
        "包邮手表！|优惠红包！|特价机票！",
    ),
}


def text(language, grade, seed, sentences=40):
    generator = random.Random(f"{language} {grade} {seed}")
    slots = [slot.split("|") for slot in SLOTS[language, grade]]
    space = " " * (language == "en")
    return space.join(space.join(map(generator.choice, slots)) for _ in range(sentences))


def texts(language, grade, seeds, sentences=40):
    return [text(language, grade, seed, sentences) for seed in seeds]


def as_wikitext(text):
    text = re.sub(r"(?<=\w)([-,.])(?=\w)", r" @\1@ ", text)
    text = re.sub(r"(?<!@)([^\w\s@])(?!@)", r" \1 ", text)
    return "= <unk> = \n \n " + text.replace(" . ", " <unk> . \n ")


def write_sides(folder):
    """Files of good text and of the crawl, in both languages."""
    return [
        write_rows(
            folder / f"{grade}.jsonl", texts("en", grade, range(40)) + texts("zh", grade, range(40))
        )
        for grade in ("good", "poor")
    ]


def batch(texts, language=None):
    rows = [{"text": text, "language": language} for text in texts]
    return pa.RecordBatch.from_pylist(rows, DOCUMENTS)
