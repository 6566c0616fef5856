"""A stream's speed against a run's, its delay, and what a batch costs as the stream ages.

    python stream.py DATA [--large-batch N] [--batch N] [--batches N] [--rate N] [--seconds N]

It uses the default recipe and one worker, and librdkafka's mock cluster in this process. Texts are
real sentences in a random order; one in ten is a copy of an earlier one, or nearly.
"""

import os
import random
import re
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from unittest.mock import patch

import numpy as np

import crawlsift
from crawlsift.jobs.stream import GROWTH
from measuring import Stopwatch, arguments, cpu_seconds, read_texts, show
from running import CountingFolder

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from corpus import write_rows
from kafka_mock import Broker

PARTITIONS = 16
"""The mock keeps only 5 MB of each."""


def documents(data, seed):
    prose = " ".join(read_texts(data, "text/web-en"))
    sentences = sorted(set(re.findall(r"(?<=\. )[A-Z][A-Za-z ,']{40,200}\.", prose)))
    generator, some = random.Random(seed), []
    while True:
        lines = (" ".join(generator.sample(sentences, 5)) for _ in range(generator.randint(3, 8)))
        text = "\n".join(lines)
        if some and generator.random() < 0.1:
            text = generator.choice(some) + generator.choice(["", f" {sentences[0]}"])
        elif generator.random() < 0.1:
            some.append(text)
        yield {"text": text, "url": f"https://site{generator.randrange(999)}.org/{hash(text)}"}


def send(topic, rows):
    for partition in range(PARTITIONS):
        topic.send(*rows[partition::PARTITIONS], partition=partition)


def costs(broker, rows, folder, size, batches):
    """Of each batch, with the merge before it if there was one."""
    topic, store = broker.topic(folder.name, PARTITIONS), CountingFolder(folder)
    stop, found, since = Event(), [], []

    def begin():
        send(topic, list(islice(rows, size)))
        store.take_counts()
        since.append(cpu_seconds())

    def published(release):
        if release.manifest.pages == size * (len(found) + 1):
            found.append(Counter(cpu=cpu_seconds() - since.pop()) + store.take_counts())
            stop.set() if len(found) == batches else begin()

    begin()
    with patch("crawlsift.runners.stream.open_store", lambda _: store):
        # With no time for readers, the list of versions is at once as long as it stays.
        options = {"batch_size": size, "keep_minutes": 0, "workers": 1, "stop": stop}
        crawlsift.stream(topic.address, folder, on_version=published, **options)
    return found


def speed(broker, data, folder, size):
    batches = costs(broker, documents(data, 1), folder / "speed", size, 2)
    source = write_rows(folder / "in.jsonl", islice(documents(data, 1), 2 * size))
    with (watch := Stopwatch())("run"):
        release = crawlsift.run(source, folder / "run", workers=1)
    taken = {"stream": sum(each["cpu"] for each in batches), "run": watch["run"]}
    show(
        f"Two batches of {size:,}, of which {release.manifest.documents:,} are kept",
        ["Command", "Documents a CPU second", "Against a run"],
        [
            [key, f"{2 * size / cpu:,.0f}", f"{taken['run'] / cpu:.2f}"]
            for key, cpu in taken.items()
        ],
    )


def delay(broker, data, folder, rate, seconds):
    topic, sent, delays = broker.topic("delay"), [], []
    rows = list(islice(documents(data, 2), rate * seconds))

    def produce():
        began = time.monotonic()
        for first in range(0, len(rows), step := max(rate // 10, 1)):
            time.sleep(max(began + first / rate - time.monotonic(), 0))
            sent.extend([time.monotonic()] * len(rows[first : first + step]))
            topic.send(*rows[first : first + step])

    def published(release):
        delays.extend(time.monotonic() - at for at in sent[len(delays) : release.manifest.pages])
        if len(delays) == len(rows):
            stop.set()

    Thread(target=produce, daemon=True).start()
    options = {"batch_seconds": 1, "workers": 1, "stop": (stop := Event())}
    crawlsift.stream(topic.address, folder / "delay", on_version=published, **options)
    show(
        f"Seconds from message to release, at {rate:,} a second with --batch-seconds 1",
        ["Median", "99th percentile", "Most"],
        [[f"{each:.2f}" for each in np.percentile(delays, [50, 99, 100])]],
    )


def ageing(broker, data, folder, size, batches):
    found = costs(broker, documents(data, 3), folder / "age", size, batches)
    dearest = max(range(batches), key=lambda number: found[number]["bytes_written"])
    spans = [(1, 1 + GROWTH), (batches - GROWTH, batches), (0, batches), (dearest, dearest + 1)]
    rows = []
    for (first, stop), note in zip(spans, ["", "", "", ", after the largest merge"], strict=True):
        total, count = sum(found[first:stop], Counter()), stop - first
        sizes = (f"{total[key] / count / 1e6:.2f}" for key in ("bytes_read", "bytes_written"))
        span = f"{first + 1} to {stop}" if count > 1 else stop
        requests = f"{total['requests'] / count:.0f}"
        rows.append([f"{span}{note}", f"{total['cpu'] / count:.2f}", *sizes, requests])
    heading = ["Batches", "CPU s", "MB read", "MB written", "Store requests"]
    show(f"The mean cost of a batch of {size:,}, with its share of merges", heading, rows)


def main(data, large_batch, batch, batches, rate, seconds):
    with TemporaryDirectory() as scratch, Broker() as broker:
        folder = Path(scratch)
        os.environ["XDG_CACHE_HOME"] = str(folder / "cache")
        costs(broker, documents(data, 0), folder / "warm", 100, 2)
        speed(broker, data, folder, large_batch)
        delay(broker, data, folder, rate, seconds)
        ageing(broker, data, folder, batch, batches)


if __name__ == "__main__":
    sizes = {"large_batch": 10_000, "batch": 1_000, "batches": 90, "rate": 200, "seconds": 15}
    main(**arguments(__doc__, "data", **sizes))
