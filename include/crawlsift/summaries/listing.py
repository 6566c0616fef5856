"""What a store holds."""

from collections.abc import Sequence

from tabulate import tabulate

from crawlsift.exports.records import list_exports
from crawlsift.releases.release import Release
from crawlsift.releases.staleness import Staleness


def listing(releases: Sequence[Release]) -> str:
    """A store's versions, its exports, and which mixes and exports are stale."""
    if not releases:
        return "No releases."
    current = {release.name: release for release in releases}
    rows = [
        (
            release.name,
            release.version.number,
            f"{release.version.published:%Y-%m-%d %H:%M}",
            release.profile.documents,
            release.profile.pages - release.profile.documents,
            release.location,
        )
        for release in releases
        if not release.version.is_stream or release is current[release.name]
    ]
    heading = ("Name", "Version", "Published (UTC)", "Documents", "Rejected", "Location")
    sections = [tabulate(rows, heading, intfmt=",", disable_numparse=[0])]
    if exports := list_exports(releases[0].store.address):
        made = [
            (each.destination, each.file_format, each.source.name, each.source.version, each.tokens)
            for each in exports
        ]
        columns = ("Export", "Format", "Of", "Version", "Tokens")
        sections.append(tabulate(made, columns, intfmt=",", disable_numparse=[0, 2]))
    staleness = Staleness(releases)
    stale = [
        (f"{'mix' if current[name].manifest.mix else 'synthesis'} {name}", reason)
        for name, reason in staleness.releases().items()
    ]
    stale += [
        (f"export {e.destination}", r) for e in exports if (r := staleness.of([e.source.folder]))
    ]
    if stale:
        advice = "Run each again to rebuild it, mixes before their exports."
        sections.append(f"{tabulate(stale, ('Stale', 'Because'))}\n{advice}")
    return "\n\n".join(sections)
