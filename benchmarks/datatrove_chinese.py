"""datatrove's filters as FineWeb-2 sets them for Chinese. Runs in the peers' environment.

    python datatrove_chinese.py THRESHOLDS TEXTS RESULT

As in its pipeline, a text that one filter drops does not reach the next.
"""

import json
import logging
import sys
from pathlib import Path

import jieba
from datatrove.data import Document
from datatrove.pipeline import filters
from loguru import logger

from measuring import Stopwatch

LANGUAGE = "cmn_Hani"

thresholds, texts, result = map(Path, sys.argv[1:])
limits = json.loads(thresholds.read_bytes())[LANGUAGE]
logger.remove()
jieba.setLogLevel(logging.WARNING)


def published(*names):
    return {"language": LANGUAGE} | {name: limits[name] for name in names}


rules = [
    filters.GopherRepetitionFilter(
        **published("dup_line_frac", "top_n_grams", "dup_n_grams"),
        **dict.fromkeys(["dup_para_frac", "dup_line_char_frac", "dup_para_char_frac"], 0),
    ),
    filters.FineWebQualityFilter(
        **published("line_punct_thr", "new_line_ratio"),
        short_line_thr=999,
        char_duplicates_ratio=0.1,
    ),
    filters.GopherQualityFilter(
        **published("min_avg_word_length", "max_avg_word_length", "max_non_alpha_words_ratio"),
        stop_words=limits["stopwords"],
    ),
]
for rule in rules:
    rule.filter(Document("词典在第一次使用时载入,这段时间不计在内。", "warm-up"))

with texts.open("rb") as lines:
    documents = [Document(**json.loads(line)) for line in lines]
watch = Stopwatch()
with watch("rules"):
    for rule in rules:
        documents = list(rule.run(documents))
result.write_text(json.dumps({"seconds": watch["rules"], "kept": [each.id for each in documents]}))
