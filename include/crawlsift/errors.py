"""The two ways that things go wrong: a run stops, or one page goes to the ledger."""

from dataclasses import dataclass


class CrawlsiftError(Exception):
    """A failure that the user can act on. The message is complete without a traceback."""


class TransientError(CrawlsiftError):
    """A disk or a server failed. Trying again later may succeed."""


class NotFoundError(CrawlsiftError):
    """There is no such input, as opposed to no access to it."""


def lacking(extra: str, user: str) -> CrawlsiftError:
    return CrawlsiftError(
        f"{user} needs the {extra} extra. In crawlsift's folder, run: pip install -e '.[{extra}]'"
    )


@dataclass
class BadPageError(Exception):
    """One page cannot become a document. It goes to the ledger and the run goes on."""

    reason: str
    value: float | None = None
    limit: float | None = None
