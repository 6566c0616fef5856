"""Releases of any size to export: real English lines, recombined at the lengths of real texts."""

from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from huggingface_hub import hf_hub_download

import crawlsift
from measuring import read_texts
from planting import real_texts, url, write_rows

END = "<|endoftext|>"


def tokenizer_file(name="gpt2"):
    return hf_hub_download(name, "tokenizer.json")


def gpt2_tokens():
    """As an export's options, or a mix's."""
    return {"tokenizer": tokenizer_file(), "end_of_text": END}


def recombined(data, megabytes):
    random, left = Random(0), megabytes * 10**6
    lines = sorted({line for text in real_texts(data, "English") for line in text.splitlines()})
    mean = sum(map(len, lines)) / len(lines)
    counts = [1 + int(len(text) / mean) for text in read_texts(data, "text/web-en")]
    while left > 0:
        text = "\n".join(random.choices(lines, k=random.choice(counts)))
        left -= len(text.encode())
        yield text


def make_release(data, store, megabytes, recipe="extract"):
    with TemporaryDirectory() as scratch:
        rows = write_rows(Path(scratch, "rows.jsonl"), recombined(data, megabytes), url=url)
        return crawlsift.run(rows, store, recipe=recipe, workers=1)
