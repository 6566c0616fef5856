"""The share of pairs that the `dedup` recipe merges, against their exact Jaccard similarity.

A pair is a passage of real text and an edited copy. Within a run each pair has a passage of its
own. When the texts are used up they are cut afresh, at other places, for another run.
"""

import re
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import crawlsift
from measuring import arguments, show
from planting import EDITS, SOURCES, edited, jaccard, pieces_of, real_texts, shingles, write_rows

SHORTEST, LONGEST = 100, 500
"""Tokens in a passage."""
# Most pairs go to the hardest ends of the two promises.
AIMS = [(0.60, 0.65), (0.60, 0.65), (0.90, 0.93), (0.50, 1.0)]
BINS = {
    f"{low / 100:.2f} to {(low + 5) / 100:.2f}": (low / 100, (low + 5) / 100)
    for low in range(50, 100, 5)
}
# The exact similarity knows only Latin and Han tokens, and a few of the texts are in other scripts.
_OTHER_LETTER = re.compile(r"[^\W\x00-\u024f\u3400-\u9fff]")


class Pair(NamedTuple):
    kind: str
    similarity: float
    is_merged: bool


def passages(texts, random):
    """Real texts repeat themselves and one another, so those that are not new are left out."""
    seen = set()
    for text in random.sample(texts, len(texts)):
        pieces = iter(pieces_of(text))
        while len(cut := list(islice(pieces, random.randint(SHORTEST, LONGEST)))) >= SHORTEST:
            passage = "".join(cut)
            own = set(map(hash, shingles(passage)))
            if len(own - seen) > 0.8 * len(cut) and not _OTHER_LETTER.search(passage):
                seen |= own
                yield passage


def one_run(originals, random):
    """The pairs, and how many documents were removed in favour of any but their partner."""
    kinds = random.choices(EDITS, k=len(originals))
    couples = [
        (text, edited(text, kind, random.uniform(*random.choice(AIMS)), random))
        for text, kind in zip(originals, kinds, strict=True)
    ]
    with TemporaryDirectory() as scratch:
        rows = write_rows(Path(scratch, "rows.jsonl"), (text for two in couples for text in two))
        release = crawlsift.run(rows, Path(scratch, "store"), recipe="dedup", workers=1)
        ledger = [row for batch in release.ledger() for row in batch.to_pylist()]
    merged = {
        int(row["id"]) // 2 for row in ledger if row["duplicate_of"] == str(int(row["id"]) ^ 1)
    }
    pairs = [Pair(kinds[at], jaccard(*two), at in merged) for at, two in enumerate(couples)]
    return pairs, len(ledger) - len(merged)


def measure(texts, count):
    random, pairs, strays = Random(0), [], 0
    while len(pairs) < count:
        more, lost = one_run(list(islice(passages(texts, random), count - len(pairs))), random)
        pairs, strays = pairs + more, strays + lost
    return pairs, strays


def share_merged(pairs, low, high, kinds=EDITS):
    """Both bounds are included, as they are in the promises."""
    found = [p.is_merged for p in pairs if low <= p.similarity <= high and p.kind in kinds]
    return f"{sum(found) / len(found):.2%} ({sum(found):,} of {len(found):,})" if found else ""


def main(data, pairs):
    found, strays = zip(*(measure(real_texts(data, name), pairs) for name in SOURCES), strict=True)

    def row(name, *choice):
        return [name, *(share_merged(each, *choice) for each in found)]

    rows = [row(name, *bounds) for name, bounds in BINS.items()]
    rows += [row("**0.65 or below**", 0, 0.65), row("**0.90 or above**", 0.9, 1)]
    rows += [["Documents merged outside their pair", *strays]]
    show("Pairs merged, by exact Jaccard similarity", ["Similarity", *SOURCES], rows)
    rows = [
        row(f"{name}, {kind}", *BINS[name], [kind])
        for name in ("0.60 to 0.65", "0.90 to 0.95")
        for kind in EDITS
    ]
    show("The hardest pairs, by kind of edit", ["", *SOURCES], rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", pairs=50_000))
