"""The loaders beside what users would otherwise write, and their memory at ten times the input.

    python loader.py DATA

Times are by the clock, since workers run side by side, and are the best of three with the files
in the page cache. The tokenizer is GPT-2's, from the Hugging Face Hub.
"""

import os
import time
import warnings
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
import torch
import webdataset
from torch.utils.data import DataLoader, Dataset

import crawlsift
from crawlsift.exports.manifest import MANIFEST, Split
from crawlsift.loading import Blocks, PackedStream, Stream, data_loader
from measuring import arguments, in_new_process, read_texts, show
from planting import write_rows

TOKENIZER = "openai-community/gpt2"
STREAMED = ("parquet", "webdataset", "tfrecord")
LANES = 3
"""Where memory is measured: fewer than the default, so that a small input fills them all."""
NOISE = {"delete_words": 0.05, "swap_words": 0.05, "splice_documents": 0.1}


class PlainBlocks(Dataset):
    """One file, one conversion for each block and no check for the end: the quickest plain way."""

    def __init__(self, path, length):
        self.tokens, self.length = np.memmap(path, np.uint16, "r"), length

    def __len__(self):
        return (len(self.tokens) - 1) // self.length

    def __getitem__(self, index):
        start = index * self.length
        block = torch.from_numpy(self.tokens[start : start + self.length + 1].astype(np.int64))
        return block[:-1], block[1:]


def repeated(export, times, folder):
    """An export with each shard several times over, as hard links."""
    (folder / "train").mkdir(parents=True)
    source, shards = Path(export.location), []
    for copy in range(times):
        for shard in export.shards():
            files = [
                file.model_copy(update={"key": file.key.replace("/", f"/{copy}-")})
                for file in shard.files
            ]
            for old, new in zip(shard.files, files, strict=True):
                os.link(source / old.key, folder / new.key)
            shards.append(shard.model_copy(update={"files": files}))
    if export.manifest.tokenizer:
        os.link(source / "tokenizer.json", folder / "tokenizer.json")
    manifest = export.manifest.model_copy(update={"splits": {"train": Split.of(shards)}})
    (folder / MANIFEST).write_text(manifest.model_dump_json())
    return folder


def best_seconds(*loaders):
    """For an epoch of each. They take turns, so that a busy spell slows them alike."""

    def seconds(loader):
        start = time.perf_counter()
        for _ in loader:
            pass
        return time.perf_counter() - start

    return np.min([list(map(seconds, loaders)) for _ in range(3)], axis=0)


def block_speed(export, tokens, scratch):
    folder = repeated(
        export, -(-tokens // export.manifest.splits["train"].tokens), scratch / "blocks"
    )
    with (whole := scratch / "whole.bin").open("wb") as file:
        file.writelines(path.read_bytes() for path in folder.glob("train/*.bin"))
    millions = whole.stat().st_size / 2e6
    for batch_size, length in ((8, 1024), (32, 2048), (4, 8192)):
        for workers in (0, 2):
            options = {"persistent_workers": True, "prefetch_factor": 4} if workers else {}
            ours, plain = best_seconds(
                data_loader(Blocks(folder, length), batch_size, workers=workers),
                DataLoader(
                    PlainBlocks(whole, length), batch_size, True, num_workers=workers, **options
                ),
            )
            speeds = [f"{millions / seconds:,.0f}" for seconds in (ours, plain)]
            yield [f"{batch_size} x {length:,}", workers, *speeds, f"{plain / ours:.1f}x"]


def stream_speed(exports):
    split = exports["tokens"].manifest.splits["train"]
    for name in STREAMED:
        text, tokenized = exports[name, "text"].location, exports[name].location
        streams = [
            Stream(text),
            Stream(text, columns=["text"]),
            PackedStream(tokenized, 1024),
            PackedStream(text, 1024, tokenizer=TOKENIZER),
            PackedStream(text, 1024, tokenizer=TOKENIZER, augment=NOISE),
        ]
        seconds = best_seconds(*(data_loader(stream, 32, workers=0) for stream in streams))
        documents = [f"{split.documents / each:,.0f}" for each in seconds[:2]]
        yield [name, *documents, *(f"{split.tokens / each / 1e6:.1f}" for each in seconds[2:])]
    peer = webdataset.WebDataset(exports["webdataset", "text"].paths(), shardshuffle=100)
    [seconds] = best_seconds(peer.shuffle(2048).decode().to_tuple("txt", "json").batched(32))
    yield ["The `webdataset` package", f"{split.documents / seconds:,.0f}", *[""] * 4]


def peak_growth(folder, kind):
    """MiB, over an epoch in one process, less the mapped files: those are the page cache's."""

    def own():
        memory = psutil.Process().memory_info()
        return (memory.rss - memory.shared) >> 20

    before = own()
    dataset = Blocks(folder, 1024) if kind == "tokens" else PackedStream(folder, 1024, lanes=LANES)
    loader = data_loader(dataset, 32, workers=0)
    return max(own() for step, _ in enumerate(loader) if step % 10 == 0) - before


def memory(exports, scratch):
    for name in ("tokens", *STREAMED):
        # From enough documents to fill every lane's window.
        least = -(-LANES * 2048 // exports[name].manifest.splits["train"].documents)
        peaks = []
        for times in (least, 10 * least):
            folder = repeated(exports[name], times, scratch / f"{name}-{times}")
            peaks.append(in_new_process(peak_growth, folder, name))
        yield [name, f"{least * exports[name].manifest.splits['train'].tokens / 1e6:.0f}", *peaks]


def make_exports(data, documents, scratch):
    texts = islice(cycle(read_texts(data, "text/web-en")), documents)
    rows = write_rows(scratch / "rows.jsonl", (f"{n} {text}" for n, text in enumerate(texts)))
    crawlsift.run([rows], store := scratch / "store", recipe="extract")
    exports = {}
    for name in ("tokens", *STREAMED):
        exports[name] = crawlsift.export(store, scratch / name, format=name, tokenizer=TOKENIZER)
    for name in STREAMED:
        exports[name, "text"] = crawlsift.export(store, scratch / f"{name}-text", format=name)
    return exports


def main(data, documents, tokens):
    warnings.filterwarnings("ignore", "This DataLoader will create")
    torch.set_num_threads(1)
    with TemporaryDirectory() as folder:
        exports = make_exports(data, documents, scratch := Path(folder))
        show(
            "Shuffled blocks, millions of tokens a second",
            ["Batch", "Workers", "crawlsift", "np.memmap Dataset", "Ratio"],
            block_speed(exports["tokens"], tokens, scratch),
        )
        show(
            "Shuffled streams in one process: documents, then millions of packed tokens, a second",
            ["Format", "All columns", "Text", "Stored tokens", "Tokenized", "And augmented"],
            stream_speed(exports),
        )
        show(
            f"Memory that an epoch adds, MiB; streams have {LANES} lanes",
            ["Format", "Millions of tokens", "At that size", "At ten times"],
            memory(exports, scratch),
        )


if __name__ == "__main__":
    main(**arguments(__doc__, "data", documents=2_500, tokens=15_000_000))
