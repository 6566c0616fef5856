"""datatrove's or text-dedup's MinHash, on JSON Lines. Runs in the peers' environment.

    python peer_minhash.py datatrove|text-dedup WARM_UP ROWS RESULT

Start-up is paid on the WARM_UP rows. Both peers use xxHash and write uncompressed.
"""

import json
import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measuring import Stopwatch


def with_datatrove(rows, scratch, timed):
    """Its defaults, which are FineWeb's: 14 bands of 8, and no threshold besides."""
    from datatrove.pipeline import dedup
    from datatrove.pipeline.dedup.minhash import MinhashConfig
    from datatrove.pipeline.readers import JsonlReader
    from datatrove.pipeline.writers import JsonlWriter
    from loguru import logger

    logger.remove()
    signatures, buckets, removals, output = (f"{scratch}/{name}" for name in "1234")
    reader, config = JsonlReader(str(rows.parent), glob_pattern=rows.name), MinhashConfig()
    with timed:
        dedup.MinhashDedupSignature(signatures, config).run(reader.run())
        for bucket in range(config.num_buckets):
            step = dedup.MinhashDedupBuckets(signatures, buckets, config=config)
            step.run(rank=bucket, world_size=config.num_buckets)
        dedup.MinhashDedupCluster(buckets, removals, config).run()
        survivors = dedup.MinhashDedupFilter(removals).run(reader.run())
        return [document.id for document in JsonlWriter(output, compression=None).run(survivors)]


def with_text_dedup(rows, scratch, timed):
    import datasets
    from text_dedup import logger, minhash

    logger.setLevel(logging.WARNING)
    datasets.disable_progress_bars()
    options = {
        "path": "json",
        "data_files": rows,
        "split": "train",
        "column": "text",
        "cache_dir": f"{scratch}/cache",
        "output": f"{scratch}/output",
        "num_proc": 1,
        "num_perm": 128,
        "ngram": 5,
        "threshold": 0.8,
        "hash_func": "xxh3",
    }
    with timed:
        minhash.main([f"--{key}={value}" for key, value in options.items()], standalone_mode=False)
    return list(datasets.load_from_disk(options["output"])["id"])


peer, *inputs, result = sys.argv[1:]
deduplicate = {"datatrove": with_datatrove, "text-dedup": with_text_dedup}[peer]
watch = Stopwatch()
for rows in inputs:
    with TemporaryDirectory() as scratch:
        kept = deduplicate(Path(rows), scratch, watch(rows))
Path(result).write_text(json.dumps({"seconds": watch[rows], "kept": kept}))
