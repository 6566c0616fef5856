"""Peak memory of a whole export in one process, with GPT-2's tokens, at ten times the input.

A worker holds one shard, so the first two columns have shards of one size. The last has the
largest that there are by default.
"""

import shutil
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import crawlsift
from crawlsift.stages.export.write import SHARD_SIZES
from export_corpus import gpt2_tokens, make_release
from measuring import arguments, in_new_process, peak_mib, show

FORMATS = ["megatron", "parquet", "webdataset"]


def export(store, **options):
    with TemporaryDirectory() as to:
        crawlsift.export(store, to, workers=1, **gpt2_tokens(), **options)
    return peak_mib()


def peak(store, file_format, shard_size):
    shutil.rmtree(store / "work")
    return in_new_process(partial(export, store, format=file_format, shard_size=shard_size))


def main(data, megabytes):
    with TemporaryDirectory() as scratch:
        sizes = {size: Path(scratch, str(size)) for size in (megabytes, 10 * megabytes)}
        for size, store in sizes.items():
            make_release(data, store, size)
        small, large = SHARD_SIZES
        cases = [(megabytes, small), (10 * megabytes, small), (10 * megabytes, large)]
        rows = [[name, *(peak(sizes[mb], name, shard) for mb, shard in cases)] for name in FORMATS]
    heading = [f"{size:,} MB in shards of {shard // 10**6} MB" for size, shard in cases]
    show("Peak memory in MiB", ["Format", *heading], rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", megabytes=25))
