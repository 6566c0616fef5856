"""What a takedown did."""

from collections.abc import Sequence

from crawlsift.releases.release import Release


def taken_down(amended: Sequence[Release]) -> str:
    lines = [
        f"Published {release}: {release.profile.documents:,} documents are left."
        for release in amended
    ]
    advice = (
        "Later runs in this store will leave the pages out. Their text stays in earlier versions "
        "and in work files until `crawlsift gc` removes those, and in exports until they are made "
        "again: `crawlsift list` shows which are stale."
    )
    return "\n".join([*(lines or ["No current release holds such a page."]), advice])
