"""Stages: each plans shards from earlier manifests, and works a shard into a part."""
