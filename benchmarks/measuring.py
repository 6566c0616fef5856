"""What the benchmarks share. It also runs in the peers' environment, so it imports nothing else."""

import resource
from collections import defaultdict
from contextlib import contextmanager


def cpu_seconds():
    """Of this process and of its children that have ended."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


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
