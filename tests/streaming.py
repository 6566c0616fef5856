"""Running streams, and steps that give them trouble."""

from datetime import datetime

import crawlsift
from corpus import prose, rows_of

MEANWHILE = []
"""Calls for the step `meanwhile` to make, one in each batch."""

COLUMNS = ["year"]
"""Those that the step `years` adds."""


def drain(source, store, **options):
    usual = {"recipe": "dedup", "to_end": True, "workers": 1}
    return crawlsift.stream(getattr(source, "address", source), store, **usual | options)


def pages(*names, site="example.org"):
    return [{"id": str(n), "text": prose(n, 60), "url": f"https://{site}/{n}"} for n in names]


def ids(release):
    return sorted(row["id"] for row in rows_of(release.documents()))


def reasons(release):
    return {row["id"]: row["reason"] for row in rows_of(release.ledger())}


def meanwhile(documents):
    if MEANWHILE:
        MEANWHILE.pop()()
    return crawlsift.Outcome()


def choke(documents, on):
    if any(on in text for text in documents["text"].to_pylist()):
        raise ValueError(f"choked on {documents['text'][0]}")
    return crawlsift.Outcome()


def years(documents):
    found = [datetime.fromisoformat(date).year for date in documents["date"].to_pylist()]
    return crawlsift.Outcome(columns=dict.fromkeys(COLUMNS, found))
