"""Commands that take things out of a store."""

import sys
from typing import Annotated

from typer import Option, Typer, confirm

import crawlsift
from crawlsift.cli.options import (
    Engine,
    StoreArgument,
    Workers,
)
from crawlsift.jobs import IDLE_DAYS

commands = Typer()


@commands.command()
def takedown(
    store: StoreArgument,
    domain: Annotated[
        list[str] | None, Option(help="A domain, with its subdomains. Repeatable.")
    ] = None,
    url: Annotated[list[str] | None, Option(help="One page. Repeatable.")] = None,
    engine: Engine = "local",
    workers: Workers = None,
) -> None:
    """Publish new versions without a domain or URL, and keep it out of later runs."""
    from crawlsift.summaries.upkeep import taken_down

    amended = crawlsift.take_down(
        store, domains=domain or (), urls=url or (), engine=engine, workers=workers, progress=True
    )
    print(taken_down(amended))


@commands.command("gc")
def collect_garbage(
    store: StoreArgument,
    yes: Annotated[bool, Option("--yes", "-y", help="Remove without asking.")] = False,
    idle_days: Annotated[
        float, Option(min=0, help="Take a run for dead once it has done nothing for this long.")
    ] = IDLE_DAYS,
) -> None:
    """Show, then remove, work files and superseded versions that nothing needs."""
    from crawlsift.summaries.upkeep import collected

    garbage = crawlsift.collect_garbage(store, remove=yes, idle_days=idle_days)
    print(collected(garbage, removed=yes))
    if yes or not garbage.files:
        return
    if not sys.stdin.isatty():
        print("Nothing was removed. To remove these, add --yes.")
    elif confirm("Remove these?"):
        garbage = crawlsift.collect_garbage(store, remove=True, idle_days=idle_days)
        print(f"Removed {garbage.files.total():,} files.")
