"""Adds this version's store to kept_stores/. Run it at each release, and name it in the test.

The store is written through S3 on loopback, so that it names no folder of this machine.
"""

import json
import os
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

import boto3
from moto.server import ThreadedMotoServer

import crawlsift
from chat_server import ChatServer
from corpus import rows_of
from crawlsift.loading import Blocks, Stream, data_loader
from crawlsift.sample import sample_files
from crawlsift.storage.files import short_digest
from crawlsift.storage.patterns import ANY_DEPTH, glob
from crawlsift.storage.sources import open_store
from small_tokenizers import byte_pairs, saved

KEPT_STORES = Path(__file__).with_name("kept_stores")
NEWS = "crawl-data/CC-NEWS/2025/01"
SYNTHESIS = {"model": "tiny", "style": "qa", "as_name": "qa", "name": "main", "sample": 2}


def contents(release):
    documents = [
        [row["id"], row["url"], short_digest(row["text"].encode())]
        for row in rows_of(release.documents())
    ]
    return [documents, [[row["id"], row["reason"]] for row in rows_of(release.ledger())]]


def loaders(exports):
    datasets = Blocks(f"{exports}/tokens", 16), Stream(f"{exports}/parquet", columns=["id"])
    return [data_loader(dataset, 2, workers=0) for dataset in datasets]


def next_batch(batches):
    batch = next(batches)
    return batch.get("id") or batch["input_ids"].tolist()


def fill(top, scratch):
    store, mirror = f"{top}/store", open_store(f"{top}/mirror")
    # Uncut, the texts are what the index was made from.
    usual = {"overrides": {"dedup.sentences": "off"}, "workers": 1}
    crawlsift.run("sample", store, **usual)
    crawlsift.take_down(store, domains="sky.example", urls="garden.example/compost", workers=1)
    with ChatServer() as server:
        crawlsift.synthesize(store, endpoint=server.url, workers=1, **SYNTHESIS)
    (file := scratch / "blend.yaml").write_text("{sources: [main], validation: off}")
    crawlsift.mix(file, store, workers=1)

    name, data = next(iter(sample_files().items()))
    mirror.put(f"{NEWS}/{name}", data)
    mirror.put(f"{NEWS}/warc.paths.gz", f"{NEWS}/{name}".encode())
    usual["overrides"]["discover.base"] = mirror.address
    crawlsift.stream("CC-NEWS-2025-01", store, to_end=True, skip_lost=True, **usual)

    tokenizers = {"tokens": saved(byte_pairs(), scratch / "pairs"), "parquet": None}
    for kind, tokenizer in tokenizers.items():
        to = f"{top}/exports/{kind}"
        crawlsift.export(store, to, format=kind, tokenizer=tokenizer, workers=1)
    checkpoints = []
    for loader in loaders(f"{top}/exports"):
        next(batches := iter(loader))
        checkpoints.append([loader.state_dict(), next_batch(batches)])
    releases = {str(each): contents(each) for each in crawlsift.list_releases(store)}
    expected = {"releases": releases, "checkpoints": checkpoints}
    open_store(top).put("expected.json", json.dumps(expected).encode())


def main():
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    with TemporaryDirectory() as scratch:
        os.environ.pop("AWS_PROFILE", None)
        os.environ |= {
            "AWS_ENDPOINT_URL": "http://{}:{}".format(*server.get_host_and_port()),
            "AWS_ACCESS_KEY_ID": "testing",
            "AWS_SECRET_ACCESS_KEY": "testing",
            "AWS_DEFAULT_REGION": "us-east-1",
            "XDG_CACHE_HOME": scratch,
        }
        boto3.client("s3").create_bucket(Bucket="kept")
        fill("s3://kept", Path(scratch))
    top = open_store("s3://kept")
    with ZipFile(KEPT_STORES / f"{version('crawlsift')}.zip", "w", ZIP_DEFLATED) as archive:
        for file in glob(top, [ANY_DEPTH], skip=[top.locate("store/work"), top.locate("mirror")]):
            archive.writestr(file.key, top.get(file.key))
    server.stop()


if __name__ == "__main__":
    main()
