"""What one `crawlsift explain` reads of a large release, against DuckDB's scan of its URLs.

    python explain.py DATA [--documents N]

The texts are made of real words, so that they compress as real ones do. One in ten is a copy.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import crawlsift
from measuring import arguments, median_cpu, show
from planting import random_texts, real_words, url
from running import CountingFolder

BATCH, WORDS = 20_000, 150


def publish(data, documents, folder):
    words, generator = real_words(data), np.random.default_rng(0)
    for first in range(0, documents, BATCH):
        texts = random_texts(words, [WORDS] * BATCH, generator).to_pylist()
        texts[1::10] = texts[::10]
        urls = list(map(url, range(first, first + BATCH)))
        pq.write_table(pa.table({"text": texts, "url": urls}), folder / f"{first}.parquet")
    inputs = sorted(folder.glob("*.parquet"))
    return crawlsift.run(
        inputs, folder / "store", recipe="dedup", overrides={"dedup.minhash": "off"}
    )


def measure(release, page):
    store = CountingFolder(release.store.address)
    with patch("crawlsift.releases.release.open_store", lambda _: store):
        crawlsift.explain(store.address, page)
    counts = store.take_counts()
    files = [f"{release.location}/{folder}/*.parquet" for folder in ("data/*", "ledger")]
    query = f"select * from read_parquet({files}, union_by_name = true) where url = ?"
    ours = median_cpu(lambda: crawlsift.explain(store.address, page))
    scan = median_cpu(lambda: duckdb.execute(query, [page]).fetchall())
    return counts["requests"], f"{counts['bytes_read'] / 1e6:.1f}", f"{ours:.3f}", f"{scan:.3f}"


def main(data, documents):
    with TemporaryDirectory() as scratch:
        release = publish(data, documents, Path(scratch))
        pages = {
            "Kept": url(documents // 2 + 5),
            "A duplicate, and its survivor": next(release.ledger())["url"][0].as_py(),
            "Not in the input": url(documents + BATCH),
        }
        size = sum(file.size for file in release.manifest.files)
        show(
            f"One explanation in {release.profile.pages:,} pages, {size / 1e6:,.0f} MB",
            ["Page", "Requests", "MB read", "CPU s", "DuckDB, CPU s"],
            [(title, *measure(release, page)) for title, page in pages.items()],
        )


if __name__ == "__main__":
    main(**arguments(__doc__, "data", documents=500_000))
