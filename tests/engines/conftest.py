import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def engines():
    """The folder that scripts/make_engines.py has filled."""
    if not os.environ.get("CRAWLSIFT_TEST_ENGINES"):
        pytest.skip("CRAWLSIFT_TEST_ENGINES is not set")
    return Path(os.environ["CRAWLSIFT_TEST_ENGINES"]).resolve()
