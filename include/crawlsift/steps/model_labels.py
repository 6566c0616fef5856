"""The two labels of our own models. A fastText file has nowhere else to say what it is."""

from collections.abc import Iterable

from crawlsift.algorithms.bare_words import VERSION
from crawlsift.errors import CrawlsiftError

GOOD = "hq"
"""As in DCLM's model, so that one default serves both."""

_OURS = "crawlsift-"


def crawl_label(languages: Iterable[str]) -> str:
    """Such as `crawlsift-1:en,zh`: how the model reads text, and in which languages."""
    return f"{_OURS}{VERSION}:{','.join(languages)}"


def trained_languages(labels: Iterable[str]) -> tuple[str, ...]:
    """Empty for a model that is not ours."""
    for label in labels:
        if label.startswith(_OURS):
            if not label.startswith(crawl_label([])):
                raise CrawlsiftError(
                    "Another version of crawlsift made the model: use that, or train it again."
                )
            return tuple(label.partition(":")[2].split(","))
    return ()
