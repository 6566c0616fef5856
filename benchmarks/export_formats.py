"""Each format's size, and how fast it is written and read on one core.

Speeds are MB of the release's text per CPU second, imports left out. Every document is read into
Python, by the format's usual reader; the tokens are GPT-2's.
"""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import crawlsift
from export_corpus import gpt2_tokens, make_release
from measuring import Stopwatch, arguments, run_peer, show

TEXT_FORMATS = ["parquet", "arrow", "jsonl", "webdataset", "tfrecord"]


def main(data, readers_python, megabytes):
    tokens = gpt2_tokens()
    cases = [
        *((name, "text", {}) for name in TEXT_FORMATS),
        *(("jsonl", f"text, {codec}", {"compression": codec}) for codec in ("gzip", "zstd")),
        *((name, "text and tokens", tokens) for name in TEXT_FORMATS),
        *((name, "tokens", tokens) for name in ("megatron", "tokens")),
    ]
    rows, watch = [], Stopwatch()
    with TemporaryDirectory() as scratch:
        store, warm = Path(scratch, "store"), Path(scratch, "warm")
        make_release(data, store, megabytes)
        crawlsift.export(store, warm, format="tokens", workers=1, **tokens)
        exports = []
        for number, (name, _, options) in enumerate(cases):
            shutil.rmtree(store / "work")
            with watch(number):
                to = Path(scratch, str(number))
                exports.append(crawlsift.export(store, to, format=name, workers=1, **options))
        reads = run_peer(readers_python, "export_readers.py", *(e.location for e in exports))
    for number, (name, holds, _) in enumerate(cases):
        size = sum(file.size for file in exports[number].manifest.files()) / 1e6
        reader, seconds = reads[number]
        speeds = (f"{megabytes / each:,.0f}" for each in (watch[number], seconds))
        rows.append([name, holds, f"{size / megabytes:.2f}", *speeds, reader])
    heading = ["Format", "Holds", "Size / text", "Write MB/s", "Read MB/s", "Reader"]
    show(f"{megabytes} MB of text", heading, rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "readers_python", megabytes=30))
