"""CPU per page from WARC to release, beside datatrove and beside a bare loop of fast libraries.

python per_page.py DATA LID PEER_PYTHON
"""

import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import fasttext
import numpy as np
import pyarrow as pa
from fastwarc.warc import ArchiveIterator, WarcRecordType
from rensa import RMinHash
from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.encoding import bytes_to_str
from tokenizers import Tokenizer

from crawlsift.recipe import load_recipe
from crawlsift.storage.sources import open_store
from measuring import Stopwatch, median_cpu, run_peer, show
from running import run_stages

PAGES_IN_A_CRAWL = 3e9
STAGES = {
    "read and extract": (["read", "extract"], ["discover", "extract"]),
    "language, rules, masks": (["language", "rules", "mask"], ["filter", "select"]),
    "dedup": (["dedup"], ["index", "match", "elect", "cluster", "sentences", "repeats"]),
    "write": (["write"], ["write"]),
    "validate": ([], ["takedown", "inspect", "locate", "checkpoint"]),
    "publish": ([], ["copy", "commit"]),
}
"""A row of the table: datatrove's steps, and crawlsift's stages."""


def run_crawlsift(inputs):
    """CPU seconds by stage, the pages read and the texts kept, in a new store."""
    watch = Stopwatch()
    with TemporaryDirectory() as scratch:
        release, _ = run_stages(open_store(scratch), [inputs], load_recipe(), watch)
        texts = [text for batch in release.documents() for text in batch["text"].to_pylist()]
        return watch, release.manifest.pages, texts


def bare_loop(pages, model):
    """No rules, masks, matching, ledger, validation or output."""
    for path in sorted(pages.iterdir()):
        with path.open("rb") as file:
            for record in ArchiveIterator(file, record_types=WarcRecordType.response):
                body = record.reader.read()
                html = bytes_to_str(body, record.http_charset or "utf-8")
                text = extract_plain_text(html, main_content=True)
                model.predict(text.replace("\n", " "))
                words = text.lower().split()
                signature = RMinHash(128, 1)
                signature.update([" ".join(words[at : at + 5]) for at in range(len(words) - 4)])
                signature.digest()


def compare_rules(peer):
    rules = load_recipe("fineweb").filter.rules
    texts = peer["english"]
    batch = pa.record_batch({"text": list(texts.values()), "language": ["en"] * len(texts)})
    ours, theirs = median_cpu(lambda: rules(batch)), peer["seconds"]["rules"]
    dropped = np.any([rejection.rows for rejection in rules(batch).rejections], axis=0)
    agreement = np.mean(np.isin(list(texts), peer["passed"]) != dropped)
    times = [f"{1e3 * seconds / len(texts):.3f}" for seconds in (theirs, ours)]
    show(
        f"FineWeb's four filters, on the same {len(texts):,} English texts",
        ["datatrove, ms", "crawlsift, ms", "Ratio", "Same decision"],
        [[*times, f"{theirs / ours:.0f}x", f"{agreement:.1%}"]],
    )


def main(data, lid, peer_python):
    pages = Path(data, "pages")
    # Start-up is paid on other pages.
    run_crawlsift("sample")
    model, loops, runs = fasttext.load_model(lid), Stopwatch(), []

    def take_a_turn():
        runs.append(run_crawlsift(pages))
        with loops(len(runs)):
            bare_loop(pages, model)

    take_a_turn()
    peer = run_peer(peer_python, "datatrove_fineweb.py", pages, lid, meanwhile=take_a_turn)
    ours, count, texts = sorted(runs, key=lambda run: sum(run[0].values()))[len(runs) // 2]
    loop = median(loops.values())
    total, their_total = sum(ours.values()), sum(peer["seconds"].values())

    def row(name, theirs, mine):
        times = [f"{1e3 * seconds / count:.3f}" if seconds else "" for seconds in (theirs, mine)]
        return [name, *times, f"{theirs / mine:.1f}x" if theirs else ""]

    rows = [
        row(name, sum(peer["seconds"][step] for step in steps), sum(map(ours.get, stages)))
        for name, (steps, stages) in STAGES.items()
    ]
    rows += [row("**whole**", their_total, total), row("whole, beside the bare loop", loop, total)]
    show(f"CPU per page, on {count:,} pages", ["", "Peer, ms", "crawlsift, ms", "Ratio"], rows)

    gpt2 = Tokenizer.from_pretrained("openai-community/gpt2").compile()

    def yields(name, kept, seconds):
        tokens = sum(len(gpt2.encode(text).ids) for text in kept)
        hours = seconds / 3600
        return [
            name,
            f"{len(kept):,}",
            f"{tokens / hours / 1e6:,.0f}M",
            f"{hours / count * PAGES_IN_A_CRAWL:,.0f}",
        ]

    show(
        "Yield",
        ["", "Documents kept", "GPT-2 tokens per CPU-hour", "Core-hours for 3 billion such pages"],
        [yields("datatrove", peer["kept"], their_total), yields("crawlsift", texts, total)],
    )
    compare_rules(peer)


if __name__ == "__main__":
    main(*sys.argv[1:])
