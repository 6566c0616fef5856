"""The `dedup` recipe on ten times the documents, and on floods of one page.

Every stage gets new worker processes, so its peak memory is at least that of its largest task,
planning included. FOLDER holds the inputs and the store meanwhile: about 3 KB for each document.
"""

import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift import pipeline
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from measuring import Stopwatch, arguments, peak_mib, show
from planting import random_texts, real_words
from running import CountingFolder

FILE_ROWS = 100_000
SHORT_WORDS, PAGE_WORDS = 64, 200
START_UP_ROWS = 300


def originals(words, seed, count):
    return random_texts(words, [SHORT_WORDS] * count, np.random.default_rng(seed))


def short_documents(words, total):
    """A third are near-copies, with one word more, of documents in the next file."""
    starts = range(0, total, FILE_ROWS)
    fresh = partial(originals, words)
    for number, start in enumerate(starts):
        count = min(FILE_ROWS, total - start)
        following = (number + 1) % len(starts)
        copies = pc.binary_join_element_wise(fresh(following, count // 3), "again", " ")
        yield pa.concat_arrays([fresh(number, count - len(copies)), copies])


def flood(page, total, change):
    for start in range(0, total, FILE_ROWS):
        yield pa.array(change(page, at) for at in range(start, min(start + FILE_ROWS, total)))


def unchanged(page, _):
    return " ".join(page)


def with_own_word(page, number):
    """Any two of these have a Jaccard similarity of 0.9 or above."""
    place = number % len(page)
    return " ".join([*page[:place], f"word{number}", *page[place + 1 :]])


def write_files(folder, batches):
    """The texts have only letters, digits and spaces, so they need no escaping."""
    folder.mkdir()
    first = 0
    for texts in batches:
        ids = pa.array(first + np.arange(len(texts))).cast(pa.string())
        lines = pc.binary_join_element_wise('{"id":"', ids, '","text":"', texts, '"}\n', "")
        content = lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]
        (folder / f"{first:09}.jsonl").write_bytes(content)
        first += len(texts)


def in_worker(folder, function, *more):
    store = CountingFolder(folder)
    result = function(store, *more)
    return result, store.take_counts(), peak_mib()


class Measured(NamedTuple):
    survivors: int
    seconds: float
    cpu: Stopwatch
    peaks: Counter
    tasks: Counter
    store: Counter


def measure(batches, folder, workers):
    cpu, peaks, tasks, counts = Stopwatch(), Counter(), Counter(), Counter()

    @contextmanager
    def new_workers(stage):
        def call(function, *columns):
            results = []
            for result, calls, peak in pool.map(partial(in_worker, store, function), *columns):
                results.append(result)
                counts.update(calls)
                peaks[stage] = max(peaks[stage], peak)
            return results

        with cpu(stage), ProcessPoolExecutor(workers, get_context("spawn")) as pool:
            yield call

    with TemporaryDirectory(dir=folder) as scratch:
        inputs, store = Path(scratch, "inputs"), Path(scratch, "store")
        write_files(inputs, batches)
        start = time.perf_counter()
        with new_workers("discover") as call:
            done = call(ingest.start, [[str(inputs)]], [load_recipe("dedup")])
        for stage in ingest.STAGES:
            with new_workers(stage) as call:
                (planned,) = call(pipeline.plan, [ingest.STAGES[stage]], [done])
                done, tasks[stage] = call(pipeline.work, planned), len(planned)
        with new_workers("commit") as call:
            (release,) = call(pipeline.publish, [done])
        seconds = time.perf_counter() - start
        return Measured(release.manifest.documents, seconds, cpu, peaks, tasks, counts)


def show_totals(runs):
    def row(name, run):
        figures = run.survivors, run.seconds, sum(run.cpu.values()), max(run.peaks.values())
        figures += run.store["objects"], run.store["bytes"] / 1e6, run.store["requests"]
        return [name, *(f"{figure:,.0f}" for figure in figures)]

    heading = ["", "Survivors", "Seconds", "CPU seconds", "Peak MiB", "Objects", "MB", "Requests"]
    show("Whole runs, start-up included", heading, [row(*each) for each in runs.items()])


def show_growth(empty, small, large):
    """Start-up is the same at both sizes, so leaving it in flatters the ratio."""
    clocks = {"Elapsed": lambda run: run.seconds, "CPU": lambda run: sum(run.cpu.values())}
    rows = [
        [
            name,
            *(
                f"{(clock(large) - less) / (clock(small) - less):.1f}x"
                for less in (0, clock(empty))
            ),
        ]
        for name, clock in clocks.items()
    ]
    show("Time for ten times the documents", ["", "With start-up", "Without"], rows)


def show_stages(runs):
    def cell(run, stage):
        return f"{run.tasks[stage] or 1}; {run.cpu[stage]:,.0f} s; {run.peaks[stage]:,} MiB"

    stages = ["discover", *ingest.STAGES, "commit"]
    rows = [[stage, *(cell(run, stage) for run in runs.values())] for stage in stages]
    show("Tasks, CPU and peak memory", ["Stage", *runs], rows)


def main(data, folder, documents, copies, workers):
    Path(folder).mkdir(parents=True, exist_ok=True)
    words, sizes = real_words(data), (START_UP_ROWS, documents, 10 * documents)
    page = words[:PAGE_WORDS].to_pylist()
    inputs = {f"{size:,} documents": short_documents(words, size) for size in sizes}
    inputs[f"{copies:,} copies"] = flood(page, copies, unchanged)
    inputs[f"{copies:,} near-copies"] = flood(page, copies, with_own_word)
    runs = {name: measure(batches, folder, workers) for name, batches in inputs.items()}
    show_totals(runs)
    show_growth(*list(runs.values())[: len(sizes)])
    show_stages(runs)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "folder", documents=1_000_000, copies=1_000_000, workers=2))
