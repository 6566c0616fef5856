"""CPU per document of the `dedup` recipe, beside datatrove, text-dedup and rensa.

Everyone reads the same JSON Lines and writes the survivors; nobody's start-up is timed. Documents
are real English sentences, recombined, at the lengths of real texts. Some are followed by a
near-copy (Jaccard 0.9 or above), and some by a relative that is no duplicate (0.65 or below).
The slow peers read only the first rows.
"""

import os
import re
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import rensa_minhash
from crawlsift.recipe import load_recipe
from crawlsift.storage.sources import open_store
from measuring import Stopwatch, arguments, read_texts, run_peer, show
from planting import EDITS, edited, jaccard, real_texts, write_rows
from running import run_stages

NEAR_COPY, RELATIVE, DISTINCT = "near-copy", "relative", "distinct"
SIMILARITIES = {NEAR_COPY: (0.9, 0.99), RELATIVE: (0.5, 0.65)}
SHARE_FOLLOWED = 0.3
FEWEST_WORDS = 100
WARM_UP_ROWS = 100
_SENTENCE = re.compile(r"(?<!\S)[A-Z][^.!?\n<@]{30,300}[.!?](?!\S)")


def planted(data):
    """Texts without end, each with what it is to the one before."""
    random, real = Random(0), real_texts(data, "English")
    sentences = sorted({sentence for text in real for sentence in _SENTENCE.findall(text)})
    sentence_words = sum(len(sentence.split()) for sentence in sentences) / len(sentences)
    lengths = [len(text.split()) for text in read_texts(data, "text/web-en")]
    counts = [round(words / sentence_words) for words in lengths if words >= FEWEST_WORDS]
    while True:
        text = " ".join(random.choices(sentences, k=random.choice(counts)))
        yield text, DISTINCT
        if random.random() < SHARE_FOLLOWED:
            role, (low, high) = random.choice(list(SIMILARITIES.items()))
            copy = edited(text, random.choice(EDITS), random.uniform(low, high), random)
            if low <= jaccard(text, copy) <= high:
                yield copy, role


def with_crawlsift(*inputs):
    for rows in inputs:
        watch = Stopwatch()
        with TemporaryDirectory() as scratch:
            release, _ = run_stages(open_store(scratch), [rows], load_recipe("dedup"), watch)
            kept = [each for batch in release.documents() for each in batch["id"].to_pylist()]
    return {"seconds": sum(watch.values()), "kept": kept, "stages": watch}


def with_rensa(deduplicate, *inputs):
    watch = Stopwatch()
    for rows in inputs:
        with TemporaryDirectory() as scratch, watch(rows):
            kept = deduplicate(rows, Path(scratch, "survivors.jsonl"))
    return {"seconds": watch[rows], "kept": kept}


def quality(roles, kept):
    """Recall, false merges, and the documents lost that neither of them explains."""
    lost = set(range(len(roles))) - set(map(int, kept))
    cells, unexplained = [], len(lost)
    for wanted in (NEAR_COPY, RELATIVE):
        merged = [bool(lost & {at - 1, at}) for at, role in enumerate(roles) if role == wanted]
        cells.append(f"{sum(merged) / len(merged):.2%} ({sum(merged):,} of {len(merged):,})")
        unexplained -= sum(merged)
    return [*cells, unexplained]


def main(data, peer_python, documents, text_dedup_documents, datatrove_documents):
    # Idle threads spin, and that would count against rensa.
    os.environ["RAYON_NUM_THREADS"] = "1"
    peer = partial(run_peer, peer_python, "peer_minhash.py")
    contestants = {
        "crawlsift": (with_crawlsift, documents),
        "rensa, tuned with NumPy": (partial(with_rensa, rensa_minhash.with_matrices), documents),
        "rensa, its deduplicator": (
            partial(with_rensa, rensa_minhash.with_deduplicator),
            documents,
        ),
        "text-dedup": (partial(peer, "text-dedup"), min(text_dedup_documents, documents)),
        "datatrove": (partial(peer, "datatrove"), min(datatrove_documents, documents)),
    }
    source = planted(data)
    texts, roles = zip(*islice(source, documents), strict=True)
    results = {}
    with TemporaryDirectory() as scratch:
        others = (text for text, _ in islice(source, WARM_UP_ROWS))
        warm_up = write_rows(Path(scratch, "warm-up.jsonl"), others)
        sizes = {count for _, count in contestants.values()}
        files = {size: write_rows(Path(scratch, f"{size}.jsonl"), texts[:size]) for size in sizes}
        for name, (deduplicate, count) in contestants.items():
            results[name] = deduplicate(warm_up, files[count])

    def row(name, count):
        each, ours = results[name]["seconds"] / count, results["crawlsift"]["seconds"] / documents
        times = [f"{1e6 * each:,.1f}", f"{each / ours:.1f}x"]
        return [name, f"{count:,}", *times, *quality(roles[:count], results[name]["kept"])]

    show(
        f"CPU per document of {sum(map(len, texts)) / documents:,.0f} characters",
        ["", "Documents", "µs", "Ratio", "Recall", "False merges", "Other documents lost"],
        [row(name, count) for name, (_, count) in contestants.items()],
    )
    stages = results["crawlsift"]["stages"]
    rows = [[stage, f"{1e6 * seconds / documents:.1f}"] for stage, seconds in stages.items()]
    show("crawlsift's stages", ["Stage", "µs"], rows)


if __name__ == "__main__":
    sizes = {"documents": 100_000, "text_dedup_documents": 10_000, "datatrove_documents": 2_000}
    main(**arguments(__doc__, "data", "peer_python", **sizes))
