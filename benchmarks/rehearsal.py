"""From full-size WARCs to Megatron files on PostgreSQL, Celery and SeaweedFS, at two sizes.

Each task's times, memory and requests are measured, on a tenth of the files and on all, and so are
those of a takedown and of `gc`. Blocks grow with a run, so last come the blocks of a whole crawl.

The WARCs are made in FOLDER, once. The stores take about as much again in the temporary folder.
The servers' programs must be on PATH, as for the tests. Ten files take up to 50 minutes.
"""

import json
import mmap
from collections import Counter
from pathlib import Path
from unittest.mock import patch

import numpy as np
from tokenizers import Tokenizer

import mix_scale
import rehearsal_meter
from crawlsift import open_release
from crawlsift.exports.export import open_export
from crawlsift.recipe.mix import Mix
from crawlsift.stages import segments
from crawlsift.storage.sources import open_store
from crawlsift.storage.tables import read_batches
from export_corpus import gpt2_tokens, tokenizer_file
from measuring import arguments, command, in_new_process, show
from rehearsal_crawl import warcs
from rehearsal_meter import measured, show_costs, take_costs
from rehearsal_stack import BUCKET, CRAWL, Stack, recipe_with, serving
from running import run_stages

REAL, TRAINING = "real", "training-set"
"""The releases beside the crawl: the pages as they are, and a mix of the two."""
EXPORT = "export"
_CHECKED_EVERY = 100


def mapped(path):
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)


def measured_command(*words):
    command(*words, program=[rehearsal_meter.__file__])


def mix_settings():
    return {"name": TRAINING, "sources": [CRAWL, REAL], **gpt2_tokens()}


def show_funnels(store):
    def row(release):
        kept = (f"{each.stage} {each.kept / each.received:.1%}" for each in release.manifest.stages)
        counts = (
            release.manifest.pages,
            release.manifest.documents,
            release.profile.estimated_tokens,
        )
        return [release.name, *(f"{count:,}" for count in counts), ", ".join(kept)]

    rows = (row(open_release(store, name)) for name in (REAL, CRAWL))
    show("What each stage keeps", ["", "Pages", "Documents", "Tokens, estimated", "Kept"], rows)


def check_megatron(store):
    """Every checksum and offset, and some documents against the tokenizer's own library."""
    export, release = open_export(f"{store}/{EXPORT}"), open_release(store, TRAINING)
    assert export.verify() == []
    tokenizer = Tokenizer.from_file(tokenizer_file()).compile()
    end, rows = export.manifest.tokenizer.end_of_text_id, []
    for split, files in release.splits().items():
        batches = read_batches(release.store, files, ["text"])
        texts = (text for batch in batches for text in batch["text"])
        documents = (each for shard in export.shards(split) for each in sequences(export, shard))
        count = tokens = 0
        for text, ids in zip(texts, documents, strict=True):
            assert ids[-1] == end
            if count % _CHECKED_EVERY == 0:
                assert ids[:-1].tolist() == list(tokenizer.encode(text.as_py()).ids)
            count, tokens = count + 1, tokens + len(ids)
        assert tokens == release.manifest.mix.splits[split].tokens
        rows.append([split, len(export.shards(split)), f"{count:,}", f"{tokens:,}"])
    show("Megatron files, checked", ["", "Shards", "Documents", "Tokens"], rows)


def sequences(export, shard):
    data, index = (file.read(export.store) for file in shard.files)
    lengths = np.frombuffer(index, "<i4", shard.documents, 34)
    offsets = np.frombuffer(index, "<i8", shard.documents, 34 + lengths.nbytes)
    return (np.frombuffer(data, "<u2", *place) for place in zip(lengths, offsets, strict=True))


def show_storage(title, store, folders):
    objects, sizes = Counter(), Counter()
    for entry in (entry for folder in folders for entry in open_store(store).walk(folder)):
        folder = "/".join(entry.key.split("/")[: 1 if entry.key.startswith(EXPORT) else 2])
        objects[folder] += 1
        sizes[folder] += entry.size
    rows = (
        [name, f"{objects[name]:,}", f"{size / 1e6:,.1f}"] for name, size in sizes.most_common()
    )
    show(title, ["Folder", "Objects", "MB"], rows)


def run_dags(stack, store, files, overrides, title):
    with stack.showing_services(f"{title}: services, during `ingest_crawl`"):
        form = {"inputs": [CRAWL], "max_files": files, "overrides": overrides}
        stack.run_dag("ingest_crawl", store=store, **form)
    show_costs(f"{title}: `ingest_crawl`", take_costs())
    show_funnels(store)
    (mix_file := stack.folder / "mix.yaml").write_text(json.dumps(mix_settings()))
    with stack.showing_services(f"{title}: services, during `build_training_set`"):
        form = {"export_format": "megatron", "export_to": f"{store}/{EXPORT}"}
        stack.run_dag("build_training_set", store=store, mix_file=mix_file, **form)
    show_costs(f"{title}: `build_training_set`", take_costs())
    check_megatron(store)
    show_storage(f"{title}: storage", store, ["work", "releases", EXPORT])


def run_upkeep(store):
    url = next(open_release(store, CRAWL).documents())["url"][0].as_py()
    measured_command("takedown", store, "--url", url, "--workers", 1)
    measured_command("gc", store, "--yes")


def ingest_in_large_blocks(store, overrides):
    with patch.object(segments, "_BLOCKS_WANTED", 1):
        run_stages(open_store(store), [CRAWL], recipe_with(overrides), measured)


def run_large_blocks(finished, overrides):
    """In a store of its own, which starts with the pages that the other has filtered."""
    source, store = open_store(finished), open_store(f"{finished}-large")
    for folder in ("work/extract", "work/filter", f"releases/{REAL}"):
        for entry in source.walk(folder):
            store.put(entry.key, source.get(entry.key))
    in_new_process(ingest_in_large_blocks, store.address, overrides)
    show_costs("The blocks of a whole crawl, all in one process", take_costs())
    _, cpu, peaks = in_new_process(mix_scale.run_mix, store.address, Mix(**mix_settings()))
    rows = ([stage, f"{cpu[stage]:.1f}", f"{peaks[stage]:,}"] for stage in cpu)
    show("A mix of those blocks, all in one process", ["", "CPU seconds", "Peak MiB"], rows)


def main(data, folder, files, mib):
    paths = warcs(data, folder, files, mib << 20)
    with Stack(Path(folder, "logs")) as stack:
        stack.up()
        for count in (max(files // 10, 1), files):
            store, title = f"{BUCKET}/{count}", f"{count} x {mib:,} MiB"
            command("run", Path(data, "pages"), "--store", store, "--name", REAL, "--workers", 1)
            with serving(data, list(map(mapped, paths[:count]))) as overrides:
                run_dags(stack, store, count, overrides, title)
                if count == files:
                    run_large_blocks(store, overrides)
            run_upkeep(store)
            show_costs(f"{title}: commands, start-up included", take_costs())


if __name__ == "__main__":
    main(**arguments(__doc__, "data", "folder", files=10, mib=1024))
