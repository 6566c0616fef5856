"""gc: work files and superseded versions that nothing needs."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice, pairwise, takewhile

from crawlsift.errors import CrawlsiftError
from crawlsift.exports.records import list_exports
from crawlsift.jobs import IDLE_DAYS
from crawlsift.jobs.takedown import affected, may_hold, require_store
from crawlsift.releases.pointer import RELEASES, drop_versions
from crawlsift.releases.release import Release, latest, list_releases, versions_of
from crawlsift.releases.staleness import Staleness
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.claims import (
    Claims,
    folder_holding,
    folders_named,
    in_progress,
    remove_folders,
    sweeping,
)
from crawlsift.storage.files import DamagedFileError
from crawlsift.storage.folder import DRAFT
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import WORK, Entry, Store
from crawlsift.synthesis.answers import files_to_forget

_FILES_AT_ONCE = 1_000
_ANSWERS = "answers on pages taken down"


@dataclass(frozen=True)
class Garbage:
    files: Counter[str]
    """By where they are: a stage's work, or a version of a release."""
    sizes: Counter[str]
    runs: list[Claims]
    """In progress. What they have claimed is left alone."""
    still_held: list[str]
    """The releases whose current version holds text that has been taken down."""
    stale_exports: list[str]
    """Those that may hold such text too. Only making them again removes it."""


def collect_garbage(
    store: str | os.PathLike[str], *, remove: bool = False, idle_days: float = IDLE_DAYS
) -> Garbage:
    """What nothing needs. It is only listed, unless `remove` is set."""
    if not 0 <= idle_days <= timedelta.max.days:
        raise CrawlsiftError("--idle-days must be a number of days, from 0.")
    opened = open_store(store)
    require_store(opened)
    # All that is slow comes before the sweep, which holds runs back.
    before, takedowns = list_releases(store), Takedowns.read(opened)
    spent = _spent_versions(before, takedowns)
    still_held = affected(latest(before), takedowns)
    stale = _stale_exports(opened, before) if takedowns else []
    answers = files_to_forget(opened, copy_the_rest=remove)
    with sweeping(opened) if remove else nullcontext(lambda: None) as keep_lease:
        runs = list(in_progress(opened, timedelta(days=idle_days)))
        claimed = {folder for run in runs for folder in run.folders}
        versions, spent = list_releases(store), spent - claimed
        folders = {each.version.folder: _folders(each, versions) for each in versions}
        titles = {key: str(each) for each in versions for key in folders[each.version.folder]}
        kept = folders.keys() - spent
        if remove:
            # Readers lose a version whole, before its files go. One just published again stays.
            for name in {each.name for each in versions if each.version.folder in spent}:
                keep_lease()
                kept |= {version.folder for version in drop_versions(opened, name, spent)}
        needed = claimed.union(*(folders.get(each, [each]) for each in kept))
        garbage = Garbage(Counter(), Counter(), runs, still_held, stale)
        for key in (key for key in answers if folder_holding(key) not in claimed):
            garbage.files[_ANSWERS] += 1
            garbage.sizes[_ANSWERS] += answers[key]
            if remove:
                keep_lease()
                opened.delete(key)
        for top in (WORK, RELEASES):
            files = _unneeded(opened, top, needed, claimed, keep_lease)
            while batch := list(islice(files, _FILES_AT_ONCE)):
                for file in batch:
                    title = _title_of(file, titles)
                    garbage.files[title] += 1
                    garbage.sizes[title] += file.size
                if remove:
                    keep_lease()
                    opened.purge([file.key for file in batch], top)
    return garbage


def expire(store: Store, name: str) -> None:
    """Remove the versions of a stream that have had their time, and the pieces that only they had.

    It needs no sweep: a run that opened one while it was current has claimed it since.
    """
    versions = versions_of(store, name)
    if not (due := _expired(versions)):
        return
    runs = in_progress(store, timedelta(days=IDLE_DAYS))
    claimed = {folder for run in runs for folder in run.folders} - versions[-1].folders()
    spent = [each for each in due if claimed.isdisjoint(_folders(each, versions))]
    # A piece is in consecutive versions, so the next one speaks for all that follow it.
    kept = [each for each in versions[: len(due) + 1] if each not in spent]
    unneeded = {folder for each in spent for folder in _folders(each, versions)}
    unneeded -= {folder for each in (*kept, versions[-1]) for folder in _folders(each, versions)}
    if spent:
        drop_versions(store, name, {each.version.folder for each in spent})
    remove_folders(store, unneeded, RELEASES)


def _expired(versions: list[Release]) -> list[Release]:
    """Of one name's superseded versions, all but those of a stream that may still have readers."""
    stream = versions[-1].manifest.stream if versions and versions[-1].version.is_stream else None
    since = datetime.now(UTC) - timedelta(minutes=stream.keep_minutes if stream else 0)
    pairs = pairwise(versions)
    over = takewhile(lambda pair: not stream or pair[1].version.published <= since, pairs)
    return [older for older, _ in over]


def _folders(release: Release, among: list[Release]) -> set[str]:
    """A stream may remove a superseded version at any moment."""
    try:
        return release.folders()
    except DamagedFileError:
        if release in latest(among):
            raise
        return {release.version.folder}


def _spent_versions(versions: list[Release], takedowns: Takedowns) -> set[str]:
    """The superseded ones, less those that are still of use and that no takedown reaches."""
    current = latest(versions)
    older = {each.version.folder: each for each in versions}
    for each in current:
        older.pop(each.version.folder, None)
    by_name = (list(own) for _, own in groupby(versions, lambda each: each.name))
    used = older.keys() - {each.version.folder for own in by_name for each in _expired(own)}
    for manifest in (each.read_manifest() for each in current if older):
        used |= {*manifest.deduplicated_against, *manifest.made_from}
    return {
        folder for folder, each in older.items() if folder not in used or may_hold(each, takedowns)
    }


def _stale_exports(store: Store, versions: list[Release]) -> list[str]:
    exports = list_exports(store.address)
    staleness = Staleness(versions)
    return [each.destination for each in exports if staleness.of([each.source.folder])]


def _unneeded(
    store: Store, top: str, needed: set[str], claimed: set[str], keep_lease: Callable[[], None]
) -> Iterator[Entry]:
    for file in store.walk(top):
        keep_lease()
        folder = folder_holding(file.key)
        is_leftover = file.key.endswith(DRAFT) and folder not in claimed
        if folders_named(folder) == [folder] and (folder not in needed or is_leftover):
            yield file


def _title_of(file: Entry, versions: dict[str, str]) -> str:
    top, name, *_ = file.key.split("/")
    if top == WORK:
        return f"{WORK}/{name}"
    unpublished = f"{name}, never published"
    return (
        unpublished
        if file.key.endswith(DRAFT)
        else versions.get(folder_holding(file.key), unpublished)
    )
