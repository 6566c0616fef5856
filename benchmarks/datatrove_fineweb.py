"""datatrove's FineWeb pipeline, timed step by step. Runs in the peers' environment.

    python datatrove_fineweb.py PAGES LID RESULT

Its URL filter and token counter are left out, since crawlsift's side has neither, and so is the
time that it takes to load its models.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import fasttext
from datatrove.data import Document
from datatrove.pipeline import dedup, filters
from datatrove.pipeline.dedup.minhash import MinhashConfig
from datatrove.pipeline.extractors import Trafilatura
from datatrove.pipeline.formatters import PIIFormatter
from datatrove.pipeline.readers import JsonlReader, WarcReader
from datatrove.pipeline.writers import JsonlWriter
from datatrove.utils.hashing import HashConfig
from loguru import logger

from measuring import Stopwatch, taking_turns

pages, lid, result = sys.argv[1:]
logger.remove()
watch = Stopwatch()


def through(name, documents, *steps, **place):
    documents = documents and taking_turns(documents, seconds=25)
    with watch(name):
        for step in steps:
            documents = step.run(documents, **place)
        return list(documents or ())


language = filters.LanguageFilter(languages=["en"])
language.model._model = fasttext.load_model(lid)
rules = [
    filters.GopherRepetitionFilter(),
    filters.GopherQualityFilter(),
    filters.C4QualityFilter(filter_no_terminal_punct=False),
    filters.FineWebQualityFilter(),
]
for rule in rules:
    rule.filter(Document("The models load on first use, and that is not timed.", "warm-up"))

documents = through("read", None, WarcReader(pages))
read = len(documents)
documents = through("extract", documents, Trafilatura(favour_precision=True))
documents = through("language", documents, language)
english = {document.id: document.text for document in documents}
documents = through("rules", documents, *rules)
passed = [document.id for document in documents]

with TemporaryDirectory() as scratch:
    base, signatures, buckets, removals, output = (f"{scratch}/{name}" for name in "12345")
    hashing = HashConfig(hash_fc="sha1", precision=64)
    config = MinhashConfig(hash_config=hashing, num_buckets=14, hashes_per_bucket=8, n_grams=5)
    through("write", documents, JsonlWriter(base))
    through("dedup", None, JsonlReader(base), dedup.MinhashDedupSignature(signatures, config))
    for bucket in range(config.num_buckets):
        step = dedup.MinhashDedupBuckets(signatures, buckets, config=config)
        through("dedup", None, step, rank=bucket, world_size=config.num_buckets)
    through("dedup", None, dedup.MinhashDedupCluster(buckets, removals, config))
    documents = through("dedup", None, JsonlReader(base), dedup.MinhashDedupFilter(removals))
    documents = through("mask", documents, PIIFormatter())
    through("write", documents, JsonlWriter(output))

kept = [document.text for document in documents]
summary = {"seconds": watch, "pages": read, "english": english, "passed": passed, "kept": kept}
Path(result).write_text(json.dumps(summary))
