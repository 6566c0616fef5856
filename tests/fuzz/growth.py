"""Ten times the input takes about ten times as long. Being timed, only `make fuzz` runs these."""

from contextlib import suppress
from time import process_time
from timeit import repeat

import pyarrow as pa
import pytest
from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from archives import arc_info, response
from crawlsift.algorithms.addresses import covering_hashes, line_entries, row_entries
from crawlsift.algorithms.domains import registered_domain
from crawlsift.errors import CrawlsiftError
from fuzz.pieces import ADDRESS, BODY, FILE, HTML, TEXT
from fuzz.test_files import CODINGS, COMPRESSORS, PAGE, URL
from fuzz.test_pages import verdict
from fuzz.test_texts import TREATMENTS

SHORT = 4_000
MOST_GROWTH = 40
"""Linear time gives 10, and quadratic 100."""
LEAST_SECONDS = 0.03

linear = settings(
    max_examples=settings().max_examples // 4 + 1, phases=[Phase.explicit, Phase.generate]
)


def patterns(pieces):
    """An opening, what is repeated after it, and an ending."""
    some = st.lists(st.sampled_from(pieces), min_size=1, max_size=2).map(pieces[0][:0].join)
    return st.tuples(some, st.sampled_from(pieces) | some, some)


def assert_linear(function, pattern):
    def seconds(scale, tries):
        opening, motif, ending = pattern
        content = opening + motif * (SHORT // len(motif) + 1) * scale + ending
        return min(repeat(lambda: function(content), timer=process_time, repeat=tries, number=1))

    if seconds(10, 1) > LEAST_SECONDS:
        assert seconds(10, 2) < max(MOST_GROWTH * seconds(1, 2), LEAST_SECONDS)


@linear
@given(patterns(TEXT))
def test_texts(pattern):
    for treat in TREATMENTS.values():
        assert_linear(lambda text, treat=treat: treat(pa.array([text])), pattern)


@linear
@given(patterns(HTML))
@example(('<p class="hidden ', "\x1a", '">a'))
def test_pages(pattern):
    assert_linear(verdict, pattern)


@linear
@given(patterns(ADDRESS))
def test_addresses(pattern):
    for parse in (covering_hashes, line_entries, row_entries, registered_domain):
        assert_linear(parse, pattern)


@linear
@given(patterns(BODY), st.sampled_from(list(CODINGS)))
def test_bodies(read, pattern, coding):
    assert_linear(lambda body: read(response(URL, body, {"Content-Encoding": coding})), pattern)


@pytest.mark.parametrize(
    "start",
    [b"", response(URL, PAGE), arc_info(), b'{"text": "a"}\n']
    + [compress(response(URL, PAGE)) for compress in COMPRESSORS],
    ids=["unknown", "warc", "arc", "jsonl", "gzip", "zstd", "lz4"],
)
@linear
@given(patterns(FILE))
def test_files(read, start, pattern):
    def read_rest(rest):
        with suppress(CrawlsiftError):
            read(start + rest)

    assert_linear(read_rest, pattern)
