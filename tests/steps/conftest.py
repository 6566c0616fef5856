import gzip
import json

import pytest


@pytest.fixture(autouse=True)
def _own_cache(tmp_path_factory, monkeypatch):
    """A list compiled by older code must not answer for the code under test."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def real(data):
    """One column of a set of public texts."""

    def column(name, field="text"):
        with gzip.open(data / f"text/{name}.jsonl.gz") as rows:
            return [json.loads(row)[field] for row in rows]

    return column
