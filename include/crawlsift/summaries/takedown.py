"""What a takedown did."""

from collections.abc import Sequence

from crawlsift.releases.manifest import TAKEDOWNS
from crawlsift.releases.release import Release


def taken_down(amended: Sequence[Release]) -> str:
    if not amended:
        return (
            "No current release holds such a page, and later runs in this store will leave it out. "
            "Earlier versions and work files may hold it until `crawlsift gc`, and stale exports "
            f"until they are made again. If it was mistyped, remove it from {TAKEDOWNS}."
        )
    lines = [
        f"Published {release}: {release.profile.documents:,} documents are left."
        for release in amended
    ]
    advice = (
        "Later runs in this store will leave the pages out. Their text stays in earlier versions "
        "and in work files until `crawlsift gc` removes those, and in exports until they are made "
        "again: `crawlsift list` shows which are stale."
    )
    return "\n".join([*lines, advice])
