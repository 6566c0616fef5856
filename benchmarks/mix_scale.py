"""A mix of two releases, and of ten times the documents, beside the same job in `datasets`.

The mix has weights on three axes, a site cap, repeats, dedup across the releases and a validation
split. Half the documents have a site to themselves, and a quarter share one. The peer only
interleaves the releases to the same shares and size, shuffles, splits and writes Parquet.

One worker process does every task, after a small mix that warms it up, so its peaks include
whatever earlier stages left behind. FOLDER holds the store meanwhile: 8 KB for each document.
"""

import shutil
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

import crawlsift
from crawlsift.jobs import mix
from crawlsift.recipe.mix import Mix
from crawlsift.storage.sources import open_store
from measuring import Stopwatch, arguments, peak_mib, reset_peak, show
from planting import random_texts, real_words
from running import run_job

FILE_ROWS, WARM_UP_ROWS, WORDS = 20_000, 3_000, 250
WEIGHTS = {"web": 0.6, "wiki": 0.4}


def write_source(folder, name, count, words):
    """A twentieth of each file's texts are in the other source too."""
    (folder / name).mkdir()
    for first in range(0, count, FILE_ROWS):
        size = min(FILE_ROWS, count - first)
        own = np.random.default_rng([first, *name.encode()])
        parts = (np.random.default_rng(first), size // 20), (own, size - size // 20)
        texts = pa.concat_arrays([some_texts(*each, words) for each in parts])
        numbers = first + np.arange(size)
        sites = np.choose(numbers % 4, [0, numbers % 1000, numbers, numbers])
        columns = {
            "text": texts,
            "id": [f"{name}-{number}" for number in numbers],
            "url": [f"https://s{s}.{'com' if s % 7 < 6 else 'edu'}/{name}" for s in sites],
            "language": own.choice(["en", "de", "zh"], size, p=[0.7, 0.2, 0.1]),
        }
        pq.write_table(pa.table(columns), folder / name / f"{first:09}.parquet")


def some_texts(generator, count, words):
    lengths = generator.integers(WORDS // 5, 2 * WORDS - WORDS // 5, count)
    return random_texts(words, lengths, generator)


def make_store(folder, documents, words):
    """The settings of a mix that takes about half of its tokens."""
    tokens = 0
    for name, count in (("web", documents * 4 // 5), ("wiki", documents // 5)):
        write_source(folder, name, count, words)
        options = {"recipe": "dedup", "overrides": {"dedup.sentences": "off"}, "name": name}
        tokens += crawlsift.run(folder / name, folder / "store", **options).profile.estimated_tokens
        shutil.rmtree(folder / name)
    return Mix(
        name="blend",
        sources=WEIGHTS,
        tokens=tokens // 2,
        languages={"en": 60, "de": 20, "zh": 20},
        tlds={"edu": 1, "other": 4},
        site_cap=0.01,
    )


def run_mix(folder, settings):
    store, cpu, peaks = open_store(folder), Stopwatch(), {}

    @contextmanager
    def measuring(stage):
        reset_peak()
        with cpu(stage):
            yield
        peaks[stage] = peak_mib()

    release, _ = run_job(store, mix.GRAPH, lambda: mix.start(store, settings), measuring)
    return release.manifest, dict(cpu), peaks


def with_datasets(store, rows):
    """Returns its CPU seconds."""
    import datasets

    datasets.disable_progress_bars()
    cpu = Stopwatch()
    with TemporaryDirectory(dir=store) as scratch, cpu("all"):
        folders = [crawlsift.open_release(store, name).location for name in WEIGHTS]
        sources = [datasets.load_dataset(f, split="train", cache_dir=scratch) for f in folders]
        mixed = datasets.interleave_datasets(
            sources, list(WEIGHTS.values()), seed=0, stopping_strategy="all_exhausted"
        )
        for name, split in mixed.shuffle(0).take(rows).train_test_split(0.01, seed=0).items():
            split.to_parquet(f"{scratch}/{name}.parquet")
    return cpu["all"]


def main(data, folder, documents):
    Path(folder).mkdir(parents=True, exist_ok=True)
    words, totals, stages = real_words(data), [], {}
    with ProcessPoolExecutor(1, get_context("spawn")) as worker:
        for size in (WARM_UP_ROWS, documents, 10 * documents):
            with TemporaryDirectory(dir=folder) as scratch:
                store, settings = Path(scratch, "store"), make_store(Path(scratch), size, words)
                manifest, cpu, peaks = worker.submit(run_mix, store, settings).result()
                peer, ours = with_datasets(store, manifest.documents), sum(cpu.values())
            if size == WARM_UP_ROWS:
                continue
            error = max(abs(share.result / share.target - 1) for share in manifest.mix.shares)
            counts = (f"{each:,}" for each in (size, manifest.mix.tokens, max(peaks.values())))
            totals.append([*counts, f"{error:.2%}", f"{ours:.1f}", f"{peer / ours:.1f}x"])
            stages[f"{size:,} documents"] = [f"{cpu[s]:.1f} s; {peaks[s]:,} MiB" for s in cpu]
    heading = ["Documents", "Tokens drawn", "Peak MiB", "Worst share's error", "CPU seconds"]
    show("Mix", [*heading, "Speed over datasets"], totals)
    show("CPU and peak memory", ["Stage", *stages], zip(cpu, *stages.values(), strict=True))


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "folder", documents=60_000))
