"""Run every property test at length, on kernels that check their bounds.

Any other arguments go to pytest, such as `-k pages`. The same seed gives the same inputs.
"""

import argparse
import os
import sys
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import HealthCheck, settings


def check_bounds(cache: str) -> None:
    """Numba's cache does not tell checked kernels from unchecked ones, so these get their own."""
    os.environ |= {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": cache}
    from numba import carray, njit

    from crawlsift.algorithms.characters import decode
    from crawlsift.algorithms.compiled import kernel
    from crawlsift.algorithms.main_text import lexbor

    # The extractor reads a page through bare pointers, which have no bounds to check.
    @njit(_nrt=True)
    def checked_span(address, size):
        return lexbor.Span(carray(lexbor._bytes_at(address), size), size)

    lexbor.span_at = checked_span

    @kernel
    def read_array(text):
        return decode(text, 0)

    @kernel
    def read_span(text):
        return decode(lexbor.span_at(text.ctypes.data, len(text)).data, 0)

    for read in (read_array, read_span):
        with pytest.raises(IndexError):
            read(np.frombuffer("中".encode(), np.uint8)[:2])


parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--examples", type=int, default=500, help="for each property")
parser.add_argument("--cache", help="a folder to keep the kernels in; empty it after editing one")
options, others = parser.parse_known_args()

settings.register_profile(
    "long",
    max_examples=options.examples,
    derandomize=False,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
with TemporaryDirectory() as folder:
    check_bounds(options.cache or folder)
    chosen = ["-m", "hypothesis", "-o", "python_files=test_*.py growth.py"]
    seeded = ["--hypothesis-profile=long", f"--hypothesis-seed={options.seed}"]
    quiet = ["-W", "ignore::pytest.PytestAssertRewriteWarning"]
    sys.exit(pytest.main([*chosen, *seeded, *quiet, *others]))
