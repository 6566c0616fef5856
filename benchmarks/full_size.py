"""The command on full-size WARCs: a second worker, and start-up.

The WARCs are the first of the rehearsal's, made in FOLDER once.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from crawlsift import open_release
from measuring import arguments, command, show
from rehearsal_crawl import warcs


def seconds(*words):
    start = time.perf_counter()
    command(*words)
    return time.perf_counter() - start


def timed_run(*inputs, workers=1):
    with TemporaryDirectory() as store:
        taken = seconds("run", *inputs, "--store", store, "--workers", workers)
        return taken, open_release(store).manifest.pages


def main(data, folder, files):
    files = warcs(data, folder, files)
    (one, count), (two, _) = timed_run(*files), timed_run(*files, workers=2)
    # Cores that share a cache or a host slow one another, whatever runs on them.
    with ThreadPoolExecutor() as pool:
        apart = max(pool.map(lambda half: timed_run(*files[half::2])[0], (0, 1)))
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
    main(**arguments(__doc__, "data", "folder", files=2))
