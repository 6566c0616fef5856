"""The command that removes what nothing needs."""

import sys
from typing import Annotated

from typer import Option, Typer, confirm

import crawlsift
from crawlsift.cli.options import (
    StoreArgument,
)
from crawlsift.jobs import IDLE_DAYS

commands = Typer()


@commands.command("gc")
def collect_garbage(
    store: StoreArgument,
    yes: Annotated[bool, Option("--yes", "-y", help="Remove without asking.")] = False,
    idle_days: Annotated[
        float, Option(help="Take a run for dead once it has done nothing for this long.")
    ] = IDLE_DAYS,
) -> None:
    """Show, then remove, unneeded work files and versions."""
    from crawlsift.summaries.garbage import collected

    garbage = crawlsift.collect_garbage(store, remove=yes, idle_days=idle_days)
    print(collected(garbage, removed=yes))
    if yes or not garbage.files:
        return
    if not sys.stdin.isatty():
        print("Nothing was removed. To remove these, add --yes.")
    elif confirm("Remove these?"):
        garbage = crawlsift.collect_garbage(store, remove=True, idle_days=idle_days)
        print(f"Removed {garbage.files.total():,} files.")
