"""Stream: a batch becomes one more piece of a release, and small pieces are merged."""

from collections.abc import Iterator, Mapping
from typing import Any

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest, release
from crawlsift.jobs.takedown import pieces_to_amend
from crawlsift.recipe import Recipe
from crawlsift.releases.release import Release, current_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.dedup.cluster import Cluster
from crawlsift.stages.dedup.drafting import public_recipe
from crawlsift.stages.dedup.earlier import check_index, earlier_indexes
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.dedup.match import Match
from crawlsift.stages.dedup.sentences import Sentences
from crawlsift.stages.draft import Advance, Draft
from crawlsift.stages.publish.splice import require_position, splice
from crawlsift.stages.run import Request, Run, Source, Sources
from crawlsift.stages.stream.compact import Compact
from crawlsift.stages.stream.dedup import IndexBatch, Recall, RepeatsSoFar, WriteBatch
from crawlsift.stages.stream.intake import Admit, ExtractBatch, FilterBatch
from crawlsift.stages.stream.memory import Memory
from crawlsift.storage.store import Store

BATCH: pipeline.Graph = {
    "extract": [ExtractBatch],
    "filter": [FilterBatch, Admit],
    "dedup": [IndexBatch, Recall, Match, Elect, Cluster, Sentences, RepeatsSoFar, WriteBatch],
    **release.GRAPH,
}
MERGE: pipeline.Graph = {"compact": [Compact], **release.GRAPH}

GROWTH = 8
"""A piece is merged with all newer ones once together they are this many times its size.

So a row is rewritten, and the pieces grow in number, as the logarithm of the stream's size.
"""


def check(store: Store, name: str, source: str, recipe: Recipe) -> Request:
    """Refuse what a stream cannot do, and any change that would make its release inconsistent."""
    if recipe.filter.quality and recipe.filter.quality.top_share is not None:
        raise CrawlsiftError(
            "A stream never has all the scores that filter.quality.top_share needs: set "
            "filter.quality.min_score instead."
        )
    request = ingest.request_for(name, recipe)
    earlier_indexes(store, request)
    if not (current := current_release(store, name)):
        return request
    stream = current.manifest.stream if current.version.is_stream else None
    if not stream or stream.source != source:
        what = f"the stream from {stream.source}" if stream else "a release, and no stream"
        raise CrawlsiftError(f"'{name}' is {what}: give this one another name, with --name.")
    if changes := list(_changes(current.manifest.recipe, public_recipe(recipe) | {"discover": {}})):
        raise CrawlsiftError(
            f"'{name}' was begun with another recipe: {'; '.join(changes)}. Give that recipe, or "
            "start a new stream with --name."
        )
    if recipe.dedup:
        check_index(current, recipe)
    return request


def start_batch(
    store: Store, name: str, request: Request, sources: list[Source], advance: Advance
) -> str:
    current = current_release(store, name)
    require_position(current, advance.start)
    stream = current.manifest.stream if current else None
    memory = Memory(name=name, pieces=stream.pieces if stream else [])
    memory.tidy(store)
    asked = {"sources": Sources(files=sources), "advance": advance, "memory": memory}
    run = Run.begin(store, name, request=request, takedowns=Takedowns.read(store), **asked)
    return pipeline.started(run)


def move_on(store: Store, name: str, advance: Advance) -> Release:
    """Commit a position that has passed no page."""
    return splice(Run.begin(store, name, advance=advance), None, advance)


def pieces_to_merge(current: Release) -> list[Release]:
    """None, unless a merge is due."""
    stream = current.manifest.stream
    sizes = [piece.pages for piece in stream.pieces] if stream else []
    due = (at for at, size in enumerate(sizes) if sum(sizes[at:]) >= GROWTH * max(size, 1))
    if (first := next(due, None)) is None:
        return []
    # Merging only some of the pieces that a takedown is amending would make it start again.
    return pieces_to_amend(current) or current.pieces[first:]


def start_merge(store: Store, current: Release, pieces: list[Release]) -> str:
    """They become one piece, without any pages that have been taken down."""
    draft = Draft.amending(current, pieces)
    return pipeline.started(Run.begin(store, current.name, draft=draft))


def _changes(before: Mapping[str, Any], now: Mapping[str, Any], above: str = "") -> Iterator[str]:
    """A setting that only one of them has came or went with an upgrade."""
    for key in (key for key in now if key in before):
        old, new = before[key], now[key]
        if isinstance(old, dict) and isinstance(new, dict) and key != "options":
            yield from _changes(old, new, f"{above}{key}.")
        elif old != new:
            yield f"{above}{key} was {_shown(old)} and is now {_shown(new)}"


def _shown(value: object) -> object:
    return "off" if value is None else "on" if isinstance(value, dict) else value
