"""What a piece of work costs its process and SeaweedFS, noted in a file that all processes share.

    python rehearsal_meter.py COMMAND ARGS...      runs `crawlsift COMMAND ARGS...`, measured

Requests are the server's own counts, so only one piece of work may run at a time.
"""

import json
import os
import re
import sys
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path
from runpy import run_module
from urllib.request import urlopen

from measuring import cpu_seconds, peak_mib, reset_peak, show

METRICS, READINGS = "REHEARSAL_METRICS", "REHEARSAL_READINGS"
"""Variables: the address of SeaweedFS's metrics, and the file."""

_COUNTER = re.compile(
    r'^SeaweedFS_s3_(?:request_total\{.*type="(\w+)"|bucket_traffic_(\w+)_bytes_total\{.*)\} (.*)',
    re.MULTILINE,
)
_COLUMNS = {
    "Times": lambda cost: f"{cost['times']:,}",
    "CPU seconds": lambda cost: f"{cost['cpu']:,.1f}",
    "Seconds": lambda cost: f"{cost['seconds']:,.1f}",
    "Peak MiB": lambda cost: f"{cost['peak']:,}",
    "Reads": lambda cost: f"{cost['GET'] + cost['LIST']:,}",
    "Writes": lambda cost: f"{cost['PUT'] + cost['POST'] + cost['DELETE']:,}",
    "MB read": lambda cost: f"{cost['sent'] / 1e6:,.1f}",
    "MB written": lambda cost: f"{cost['received'] / 1e6:,.1f}",
}


def _totals():
    totals = Counter(cpu=cpu_seconds(), seconds=time.perf_counter())
    with urlopen(os.environ[METRICS]) as answer:
        for method, direction, count in _COUNTER.findall(answer.read().decode()):
            totals[method or direction] += int(float(count))
    return totals


@contextmanager
def measured(name):
    reset_peak()
    before = _totals()
    try:
        yield
    finally:
        with Path(os.environ[READINGS]).open("a") as file:
            print(json.dumps([name, peak_mib(), _totals() - before]), file=file)


def take_costs():
    """By name, and in all, since they were last taken."""
    path, costs, whole = Path(os.environ[READINGS]), defaultdict(Counter), Counter()
    for name, peak, cost in map(json.loads, path.read_text().splitlines()):
        for total in (costs[name], whole):
            total.update(cost, times=1)
            total["peak"] = max(total["peak"], peak)
    path.unlink()
    return costs | {"**whole**": whole}


def show_costs(title, costs):
    rows = ([name, *(cell(cost) for cell in _COLUMNS.values())] for name, cost in costs.items())
    show(title, ["", *_COLUMNS], rows)


if __name__ == "__main__":
    with measured(sys.argv[1]):
        run_module("crawlsift", run_name="__main__")
