"""What the benchmarks share. It also runs in the peers' environment, so it imports nothing else."""

import argparse
import gzip
import json
import os
import re
import resource
import sys
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from subprocess import DEVNULL, PIPE, CalledProcessError, Popen, check_call
from tempfile import TemporaryDirectory

_YOUR_TURN = "Your turn.\n"


def arguments(description, *required, **sizes):
    """The command line by name. Each size is an option, with that default."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in required:
        parser.add_argument(name)
    for name, size in sizes.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=int, default=size, help=f"{size:,}")
    return vars(parser.parse_args())


def read_texts(data, name):
    with gzip.open(Path(data, f"{name}.jsonl.gz")) as lines:
        return [json.loads(line)["text"] for line in lines]


def command(*words, program=("-m", "crawlsift"), **options):
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    check_call([sys.executable, *program, *map(str, words), *flags], stdout=DEVNULL)


def in_new_process(function, *more, start="spawn"):
    """So that its imports and its peak memory are its own."""
    with ProcessPoolExecutor(1, get_context(start)) as pool:
        return pool.submit(function, *more).result()


def run_peer(python, script, *inputs, meanwhile=lambda: None):
    """What a script in this folder writes, as JSON, to the file named by its last argument.

    Whenever the script is `taking_turns`, it waits for a call of `meanwhile`.
    """
    switches = dict.fromkeys(["HF_HUB_OFFLINE", "HF_HUB_DISABLE_TELEMETRY", "TQDM_DISABLE"], "1")
    with TemporaryDirectory() as scratch:
        result = Path(scratch, "result")
        program = [python, Path(__file__).with_name(script), *inputs, result]
        with Popen(program, stdin=PIPE, stdout=PIPE, text=True, env=os.environ | switches) as peer:
            for line in peer.stdout:
                if line == _YOUR_TURN:
                    meanwhile()
                    print(file=peer.stdin, flush=True)
        if peer.returncode:
            raise CalledProcessError(peer.returncode, program)
        return json.loads(result.read_text())


def taking_turns(items, seconds):
    """Stops every so often, so that a machine whose speed wanders treats both sides alike."""
    since = time.monotonic()
    for item in items:
        if time.monotonic() - since > seconds:
            input(_YOUR_TURN)
            since = time.monotonic()
        yield item


def cpu_seconds():
    """Of this process and of its children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def peak_mib():
    """Of this process. getrusage's count would start from the size of the one that forked it."""
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) >> 10


def reset_peak():
    Path("/proc/self/clear_refs").write_text("5")


class Stopwatch(defaultdict):
    """CPU seconds by name."""

    def __init__(self):
        super().__init__(float)

    @contextmanager
    def __call__(self, name):
        start = cpu_seconds()
        yield
        self[name] += cpu_seconds() - start


def median_cpu(call, runs=3):
    """The median over several runs, after one that warms it up."""
    call()
    watch = Stopwatch()
    for run in range(runs):
        with watch(run):
            call()
    return sorted(watch.values())[runs // 2]


def show(title, heading, rows):
    lines = [heading, ["---"] * len(heading), *rows]
    print(f"\n## {title}\n")
    print("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines), flush=True)
