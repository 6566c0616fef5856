"""How full `crawlsift synthesize` keeps a server that has 64 slots and a fixed latency.

    python synthesis.py [--requests N] [--latency-ms N] [--slots N] [--s3-ms N]

The rate is taken at the server, from its first request to its last answer. Partitions are made
small, so that the run crosses several. The S3 is moto, with a delay on every request. The peer is
a pool of threads over the openai library, which stores nothing.
"""

import logging
import os
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Semaphore, Thread

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import crawlsift
from measuring import arguments, show

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from chat_server import ChatServer, paragraph, rewrite
from corpus import write_rows

COMMAND = """
from crawlsift import cli
from crawlsift.stages import partitions
partitions.PARTITION_BYTES = 12 << 20
cli.main()
"""
PEER = """
import json, sys, openai
from concurrent.futures import ThreadPoolExecutor
rows, url, slots = sys.argv[1:]
create = openai.OpenAI(base_url=url, api_key="none").chat.completions.create
def ask(line):
    create(model="tiny", messages=[{"role": "user", "content": json.loads(line)["text"]}])
with ThreadPoolExecutor(int(slots)) as pool:
    list(pool.map(ask, open(rows)))
"""


@contextmanager
def slow_s3(delay):
    """Yields the count of the requests that concern answers, by method."""
    application, counts = DomainDispatcherApplication(create_backend_app), Counter()

    def delayed(request, respond):
        if "answers" in request["PATH_INFO"] + request["QUERY_STRING"]:
            counts[request["REQUEST_METHOD"]] += 1
        time.sleep(delay)
        return application(request, respond)

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, delayed, threaded=True)
    Thread(target=server.serve_forever, daemon=True).start()
    os.environ.pop("AWS_PROFILE", None)
    os.environ |= dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "testing")
    os.environ["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{server.server_port}"
    boto3.client("s3", region_name="us-east-1").create_bucket(Bucket="store")
    yield counts
    server.shutdown()


def measure(program, latency, slots):
    """`program` gives Python's arguments, from the server's address."""
    free, ends = Semaphore(slots), []

    def reply(prompt):
        with free:
            due, text = time.monotonic() + latency, rewrite(prompt)
            time.sleep(max(due - time.monotonic(), 0))
        ends.append(time.monotonic())
        return text

    with ChatServer(reply) as server:
        start = time.monotonic()
        subprocess.run(
            [sys.executable, *program(server.url)], check=True, stdout=subprocess.DEVNULL
        )
        whole = time.monotonic() - start
    rate = len(ends) / (max(ends) - server.requests[0].at)
    share = rate * latency / slots
    return [f"{len(ends):,}", server.most_at_once, f"{rate:.1f}", f"{share:.1%}", f"{whole:.0f} s"]


def main(requests, latency_ms, slots, s3_ms):
    def synthesize(store):
        crawlsift.run(source, store, overrides={"filter.rules": "off", "dedup": "off"})
        options = f"--model tiny --style qa --as qa --concurrency {slots}".split()
        return lambda url: ["-c", COMMAND, "synthesize", store, "--endpoint", url, *options]

    with TemporaryDirectory() as folder, slow_s3(s3_ms / 1000) as counts:
        texts = (paragraph(number, sentences=30) for number in range(requests))
        source = write_rows(Path(folder, "pages.jsonl"), texts)
        programs = {
            "openai, in threads": lambda url: ["-c", PEER, source, url, str(slots)],
            "crawlsift, in a folder": synthesize(f"{folder}/store"),
            f"crawlsift, in S3 at {s3_ms} ms": synthesize("s3://store"),
        }
        rows = [[name, *measure(each, latency_ms / 1000, slots)] for name, each in programs.items()]
    heading = ["Client", "Requests", "Most at once", "A second", "Of the ideal", "Whole command"]
    show(f"{slots} slots at {latency_ms:,} ms", heading, rows)
    print(f"\nRequests to S3 about answers: {dict(counts)}")


if __name__ == "__main__":
    main(**arguments(__doc__, requests=3_200, latency_ms=500, slots=64, s3_ms=50))
