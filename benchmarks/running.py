"""Driving the pipeline a stage at a time, and counting what it asks of its store."""

from collections import Counter
from functools import partial

from crawlsift import pipeline
from crawlsift.jobs import ingest
from crawlsift.storage.folder import Folder


def run_job(store, graph, start, around):
    """The release and the last receipts. Each stage runs in this process, within `around(name)`."""
    with around("discover"):
        done = [start()]
    for stage in pipeline.stages_of(graph):
        with around(stage.name):
            done = [pipeline.work(store, task) for task in pipeline.plan(store, stage, done)]
    with around("commit"):
        return pipeline.publish(store, done), done


def run_stages(store, inputs, recipe, around):
    """As `run_job`, for an ingest."""
    start = partial(ingest.start, store, list(map(str, inputs)), recipe)
    return run_job(store, ingest.GRAPH, start, around)


class CountingFolder(Folder):
    """Counts the calls that would each be a request to S3, and their bytes."""

    def __init__(self, path):
        super().__init__(path)
        # Threads may append to a list at once, but not add to a count.
        self._calls = []

    def get(self, key, within=None):
        data = super().get(key, within)
        self._count("ranges" if within else "reads", bytes_read=len(data or b""))
        return data

    def entry(self, key):
        self._count("reads")
        return super().entry(key)

    def children(self, folder):
        self._count("reads")
        return super().children(folder)

    def walk(self, folder):
        self._count("reads")
        return super().walk(folder)

    def purge(self, keys, within):
        if keys:
            self._count("writes")
        super().purge(keys, within)

    def _write(self, key, data, *more):
        is_new, size = super().entry(key) is None, len(data)
        self._count("writes", bytes_written=size, objects=is_new, bytes=is_new * size)
        super()._write(key, data, *more)

    def _count(self, kind, **amounts):
        self._calls.append({"requests": 1, kind: 1, **amounts})

    def take_counts(self):
        """Since they were last taken."""
        counts = Counter()
        while self._calls:
            counts.update(self._calls.pop())
        return counts
