"""What became of a page."""

import pyarrow as pa

from crawlsift.documents import source_ids
from crawlsift.releases.explanation import Fate
from crawlsift.summaries.escaping import tame


def explained(own: Fate) -> str:
    offset = "" if own.offset is None else f", offset {own.offset}"
    facts = {
        "URL": own.url,
        "Id": own.id,
        "Record": own.file_path and own.file_path + offset,
        "Measured": None if own.value is None else f"{own.value:,.6g}",
        "Limit": None if own.limit is None else f"{own.limit:,.6g}",
        "Duplicate of": own.duplicate_of,
        "Survivor": own.survivor
        and f"{own.survivor.url or own.survivor.id}, {_verdict(own.survivor)}",
        "Synthetic": own.synthetic and f"written by {own.model}, prompt {own.prompt_digest}",
        "Rewrite of": source_ids(pa.array([own.id]))[0].as_py(),
        "Drawn from": own.source,
        "Ends in": own.spliced_url or own.spliced_id,
        "Language": own.language,
        "Duplicates": own.duplicate_count and f"{own.duplicate_count:,} removed in its favour",
        "Text": own.characters and f"{own.characters:,} characters: {own.opening}",
    }
    lines = [f"  {label + ':':<14}{tame(str(fact))}" for label, fact in facts.items() if fact]
    verdict = tame(_verdict(own))
    return "\n".join([verdict[0].upper() + verdict[1:], *lines])


def _verdict(own: Fate) -> str:
    where = f"{own.release}, version {own.version}"
    return (
        f"rejected from {where}, at {own.stage}: {own.reason}" if own.reason else f"kept in {where}"
    )
