"""A release to Megatron files, beside datatrove; and which tokenizer library is fastest.

Everyone has one core and GPT-2's tokenizer. datatrove reads the release's own Parquet files. It
does not run on tokenizers 1, so it is measured as it is, and again with that library patched in.
The libraries are compared on real texts that each sees once, since most of them cache words. A
dash is a tokenizer.json that the library cannot load.
"""

import hashlib
import os
import shutil
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import tokenizers

import crawlsift
from export_corpus import END, gpt2_tokens, make_release, tokenizer_file
from measuring import Stopwatch, arguments, command, run_peer, show

LIBRARIES = ["crawlsift", "tokenizers 0.23", "tiktoken", "fastokens", "gigatoken", "tokie"]
MODELS = {"gpt2": END, "HuggingFaceTB/SmolLM2-135M-Instruct": END, "google-t5/t5-small": "</s>"}


def digest_of(folder):
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*.bin")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def to_megatron(data, peer, scratch, megabytes):
    store, whole, working = scratch / "store", Stopwatch(), Stopwatch()
    release = make_release(data, store, megabytes)
    options = {"format": "megatron", "workers": 1, **gpt2_tokens()}
    with whole("crawlsift"):
        command("export", store, to=scratch / "crawlsift", **options)
    # Nothing is reused. As for the peers, loading the tokenizer counts.
    shutil.rmtree(store / "work")
    with working("crawlsift"):
        made = crawlsift.export(store, scratch / "warm", **options)

    (scratch / "newer").mkdir()
    (scratch / "newer/tokenizers").symlink_to(Path(tokenizers.__file__).parent)
    for name, path in (("datatrove", ""), ("datatrove, patched", str(scratch / "newer"))):
        with whole(name), patch.dict(os.environ, PYTHONPATH=path):
            inputs = tokenizer_file(), f"{release.location}/data", scratch / name
            working[name] = peer("datatrove", *inputs)

    def row(name):
        times = [f"{w[name]:.1f} ({w[name] / w['crawlsift']:.1f}x)" for w in (whole, working)]
        is_same = digest_of(scratch / name) == digest_of(scratch / "warm")
        return [name, *times, f"{megabytes / working[name]:.1f}", "yes" if is_same else "NO"]

    show(
        f"{megabytes} MB of text to {made.manifest.splits['train'].tokens:,} tokens",
        ["", "CPU seconds in all", "Without imports", "MB/s", "Same ids"],
        map(row, whole),
    )


def libraries(data, peer):
    columns = []
    for model, end in MODELS.items():
        inputs = tokenizer_file(model), end, data
        own = run_peer(sys.executable, "export_peers.py", "library", LIBRARIES[0], *inputs)
        results = [own, *(peer("library", name, *inputs) for name in LIBRARIES[1:])]
        columns.append(
            [
                f"{each['speed']:.1f}" + " (other ids)" * (each["ids"] != own["ids"])
                if each
                else "–"
                for each in results
            ]
        )
    heading = ["", *(model.rpartition("/")[2] for model in MODELS)]
    show("Libraries, in MB of text per CPU second", heading, zip(LIBRARIES, *columns, strict=True))


def main(data, peer_python, megabytes):
    os.environ |= {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    peer = partial(run_peer, peer_python, "export_peers.py")
    with TemporaryDirectory() as scratch:
        to_megatron(data, peer, Path(scratch), megabytes)
    libraries(data, peer)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "peer_python", megabytes=40))
