"""What gc found, or removed."""

from rich.filesize import decimal
from tabulate import tabulate

from crawlsift.jobs.garbage import Garbage


def collected(found: Garbage, *, removed: bool) -> str:
    rows = [(title, files, decimal(found.sizes[title])) for title, files in found.files.items()]
    total = ("in all", found.files.total(), decimal(found.sizes.total()))
    heading = ("Removed" if removed else "Not needed", "Files", "Size")
    table = tabulate(
        [*sorted(rows), total], heading, intfmt=",", colalign=("left", "right", "right")
    )
    lines = [table if rows else "There is nothing to remove."]
    lines += [
        f"Kept for a run in progress, last seen {run.last_seen:%Y-%m-%d %H:%M} UTC: {run.run}"
        for run in found.runs
    ]
    if found.runs:
        lines.append("If no run is in progress, --idle-days 0 takes their files too.")
    if found.still_held:
        lines.append(
            f"Pages that were taken down are still in {', '.join(found.still_held)}: "
            "run `crawlsift takedown` again."
        )
    lines += [
        f"Left alone, though it may hold pages that were taken down: the stale export {each}"
        for each in found.stale_exports
    ]
    return "\n".join(lines)
