"""What a store holds."""

from collections.abc import Iterator, Sequence

from tabulate import tabulate

from crawlsift.exports.records import ExportRecord, list_exports
from crawlsift.releases.release import Release, latest
from crawlsift.releases.staleness import Staleness
from crawlsift.report.totals import listed, totals


def listing(releases: Sequence[Release]) -> str:
    """All of a store's versions, its exports, and which of them are stale."""
    exports = list_exports(releases[0].store.address)
    sections = [_versions(releases)]
    if exports:
        sections.append(_exports(exports))
    if stale := list(_stale(releases, exports)):
        advice = "Run each again to rebuild it, mixes before their exports."
        sections.append(f"{tabulate(stale, ('Stale', 'Because'))}\n{advice}")
    return "\n\n".join(sections)


def _versions(releases: Sequence[Release]) -> str:
    current = latest(releases)
    shown = [each for each in releases if not each.version.is_stream or each in current]
    rows = [
        (
            release.name,
            release.version.number,
            f"{release.version.published:%Y-%m-%d %H:%M}",
            own and own.documents,
            own and own.pages - own.documents,
            release.location,
        )
        for release, own in listed(shown)
    ]
    heading = ("Name", "Version", "Published (UTC)", "Documents", "Rejected", "Location")
    return tabulate(rows, heading, intfmt=",", disable_numparse=[0], missingval="unreadable")


def _exports(exports: Sequence[ExportRecord]) -> str:
    rows = [
        (each.destination, each.file_format, each.source.name, each.source.version, each.tokens)
        for each in exports
    ]
    heading = ("Export", "Format", "Of", "Version", "Tokens")
    return tabulate(rows, heading, intfmt=",", disable_numparse=[0, 2])


def _stale(
    releases: Sequence[Release], exports: Sequence[ExportRecord]
) -> Iterator[tuple[str, str]]:
    staleness = Staleness(releases)
    for release in filter(totals, latest(releases)):
        # An ingest is made from no release, and its manifest can be 50 MB.
        if release.profile.is_derived and (reason := staleness.of(release.manifest.made_from)):
            yield f"{'mix' if release.manifest.mix else 'synthesis'} {release.name}", reason
    for export in exports:
        if reason := staleness.of([export.source.folder]):
            yield f"export {export.destination}", reason
