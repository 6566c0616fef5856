"""What the tests of faults share: inputs that give every stage work, and a watchful reader."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager
from threading import Event, Thread

import crawlsift
from archives import gzipped, response
from corpus import edited, jsonl, prose
from crawlsift import pipeline
from crawlsift.errors import TransientError
from crawlsift.jobs import ingest
from crawlsift.recipe import load_recipe
from processes import ROOT, with_path

RECIPE = "dedup"
OVERRIDES = {"dedup.sentences": "on", "filter.pii": "on"}


def page(seed):
    url = f"https://example.org/{seed}"
    return response(url, f"<html><body><article><p>{prose(seed)}.</p></article></body></html>")


def input_files(rows):
    """Pages and rows, with exact and near duplicates, and a line that recurs."""
    texts = [f"{prose(n, 100)}\n{prose('footer', 40)}" for n in range(rows)]
    return {
        "a.warc.gz": gzipped(map(page, range(3))),
        "b.jsonl": jsonl(texts),
        "c.jsonl": jsonl([*texts[::3], *(edited(text, [5]) for text in texts[1::3]), ""]),
    }


def start(store, inputs, **options):
    return ingest.start(store, inputs, load_recipe(RECIPE, OVERRIDES), **options)


def go_through(store, started, after_stage=lambda: None):
    """As Airflow would: no task is done twice."""
    done = [started]
    for stage in ingest.STAGES.values():
        done = [pipeline.work(store, task) for task in pipeline.plan(store, stage, done)]
        after_stage()
    return done


def command(inputs, store, *options):
    settings = [f"--set={key}={value}" for key, value in OVERRIDES.items()]
    asked = [*inputs, f"--store={store}", f"--recipe={RECIPE}", *settings, *options]
    return [sys.executable, "-m", "crawlsift", "run", *map(str, asked)]


def sabotaged(folder):
    """The variables under which processes obey `saboteur/sitecustomize.py`."""
    return {"SABOTAGE": str(folder)} | with_path(ROOT / "tests/saboteur", ROOT / "tests")


@contextmanager
def reading(store):
    """Reads every version whole, over and over. Yields the set of manifests that it has seen."""
    seen, faults, ended = set(), [], Event()

    def read():
        try:
            for release in crawlsift.list_releases(store):
                faults.extend(release.verify())
                seen.add(release.version.manifest)
        except TransientError:
            pass  # The server is away, which a reader cannot mistake for a release.
        except Exception as error:
            faults.append(error)

    def poll():
        while not ended.wait(0.05):
            read()
        read()

    reader = Thread(target=poll)
    reader.start()
    try:
        yield seen
    finally:
        ended.set()
        reader.join()
    assert faults == []


_PUBLISHER = """
import sys
from crawlsift import pipeline
from crawlsift.storage.sources import open_store

store = open_store(sys.argv[1])
store.entry("connect")
print(flush=True)
for line in sys.stdin:
    print(pipeline.publish(store, line.split()).version.number, flush=True)
"""


@contextmanager
def two_publishers(store):
    """Yields a call that has two processes publish at once, and returns their version numbers."""
    program = [sys.executable, "-c", _PUBLISHER, store.address]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ExitStack() as stack:
        processes = [stack.enter_context(subprocess.Popen(program, **pipes)) for _ in range(2)]

        def publish(*receipts):
            for process, done in zip(processes, receipts, strict=True):
                print(*done, file=process.stdin, flush=True)
            return [int(process.stdout.readline()) for process in processes]

        for process in processes:
            process.stdout.readline()
        yield publish
