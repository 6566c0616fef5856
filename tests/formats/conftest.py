import pytest

from crawlsift.formats import read_records


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """The records of a file with these bytes and a name that gives nothing away."""
    path = tmp_path_factory.mktemp("formats") / "input"

    def read(content, limit=1 << 20):
        path.write_bytes(content)
        return list(read_records(path, limit))

    return read


@pytest.fixture(scope="session")
def outcomes(read):
    """Each record's HTML bytes, its text, or its reason."""

    def outcomes(content, limit=1 << 20):
        contents = [record.content for record in read(content, limit)]
        return [getattr(each, "utf8", getattr(each, "reason", each)) for each in contents]

    return outcomes
