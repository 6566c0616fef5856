"""Made-up texts with known similarities, and ways to put them in and read them out."""

import json
import random
import re

import crawlsift
from crawlsift.stages import extract, partitions, segments
from crawlsift.stages.dedup import elect


def prose(seed, words=300):
    generator = random.Random(seed)
    return " ".join(f"w{generator.randrange(100_000)}" for _ in range(words))


def edited(text, places):
    words = text.split()
    for place in places:
        words[place] = f"edit{place}"
    return " ".join(words)


def shingles(text, width=5):
    tokens = re.findall(r"[\u4e00-\u9fff]|[^\W_\u4e00-\u9fff]+", text.lower())
    return {tuple(tokens[at : at + width]) for at in range(len(tokens) - width + 1)}


def jaccard(one, other):
    one, other = shingles(one), shingles(other)
    return len(one & other) / len(one | other)


def jsonl(rows):
    rows = ({"text": row} if isinstance(row, str) else row for row in rows)
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(jsonl(rows))
    return path


def run(inputs, store, recipe="dedup", **options):
    return crawlsift.run(inputs, store, recipe=recipe, **{"workers": 1} | options)


def make_parts_small(monkeypatch):
    """So that a few hundred documents take many blocks, partitions and rounds."""
    monkeypatch.setattr(extract, "_BATCH_ROWS", 20)
    monkeypatch.setattr(extract, "SEGMENT_ROWS", 40)
    monkeypatch.setattr(segments, "_FEWEST_BLOCK_ROWS", 60)
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 50_000)
    monkeypatch.setattr(partitions, "_PORTION_BYTES", 5_000)
    monkeypatch.setattr(elect, "_ROUND_BYTES", 5_000)


def rows_of(batches):
    return [row for batch in batches for row in batch.to_pylist()]


def by_id(batches):
    return {row["id"]: row for row in rows_of(batches)}
