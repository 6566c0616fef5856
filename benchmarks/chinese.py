"""CPU per Chinese text in the filter steps, beside datatrove's filters as FineWeb-2 sets them.

datatrove's side is its three quality filters alone. Its language model and masks are left out, so
the row for all of crawlsift's steps understates the ratio.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa

from crawlsift.documents import DOCUMENTS, with_columns
from crawlsift.recipe import load_recipe
from measuring import arguments, median_cpu, read_texts, run_peer, show
from planting import SOURCES, write_rows


def through(steps, batch):
    for step in steps:
        outcome, kept = step(batch), np.ones(len(batch), bool)
        for rejection in outcome.rejections:
            kept &= ~rejection.rows
        batch = with_columns(batch, **outcome.columns).filter(kept)
    return batch


def compare(name, texts, thresholds, peer_python):
    with TemporaryDirectory() as scratch:
        path = write_rows(Path(scratch, "rows.jsonl"), texts)
        peer = run_peer(peer_python, "datatrove_chinese.py", thresholds, path)
    rows = [{"id": str(at), "text": text, "language": "zh"} for at, text in enumerate(texts)]
    batch, settings = pa.RecordBatch.from_pylist(rows, DOCUMENTS), load_recipe().filter

    def row(title, seconds, kept):
        ratio = f"{peer['seconds'] / seconds:.0f}x"
        return [title, f"{1e3 * seconds / len(texts):.3f}", ratio, f"{len(kept) / len(texts):.1%}"]

    def ours(title, steps):
        return row(title, median_cpu(lambda: through(steps, batch)), through(steps, batch))

    rows = [
        row("datatrove, three filters", peer["seconds"], peer["kept"]),
        ours("crawlsift, rules", [settings.rules]),
        ours("crawlsift, language, rules, safety and masks", settings.steps()),
    ]
    show(f"Filters, on {len(texts):,} texts of {name}", ["", "ms", "Ratio", "Kept"], rows)


def main(data, peer_python, texts):
    thresholds = Path(data, "text/fineweb2-thresholds.json")
    for name in SOURCES["Chinese"]:
        compare(Path(name).name, read_texts(data, name)[:texts], thresholds, peer_python)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "peer_python", texts=4_000))
