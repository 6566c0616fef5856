"""The command on full-size WARCs: a second worker, and start-up.

    python full_size.py DATA FOLDER

The WARCs are the first two of the rehearsal's, made in FOLDER once.
"""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from crawlsift import open_release
from measuring import show
from rehearsal_crawl import warcs


def seconds(*arguments):
    start = time.perf_counter()
    command = [Path(sys.executable).with_name("crawlsift"), *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def timed_run(*inputs, workers=1):
    with TemporaryDirectory() as store:
        taken = seconds("run", *inputs, "--store", store, "--workers", workers)
        return taken, open_release(store).manifest.pages


def main(data, folder):
    files = warcs(data, folder, 2)
    (one, count), (two, _) = timed_run(*files), timed_run(*files, workers=2)
    # Cores that share a cache or a host slow one another, whatever runs on them.
    with ThreadPoolExecutor() as pool:
        apart = max(taken for taken, _ in pool.map(timed_run, files))
    small, small_count = timed_run(Path(data, "pages/random-00.warc.gz"), workers=2)
    rows = [
        [f"{count:,} pages, one worker", f"{one:.1f}"],
        [f"{count:,} pages, two workers", f"{two:.1f} ({one / two:.2f}x)"],
        ["The same as two separate runs at once", f"{apart:.1f} ({one / apart:.2f}x)"],
        [f"{small_count} pages", f"{small:.1f}"],
        ["`--help`", f"{seconds('--help'):.2f}"],
    ]
    show("The command, start-up included", ["", "Seconds"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
