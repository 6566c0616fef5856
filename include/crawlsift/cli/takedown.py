"""The command that takes pages out of a store."""

from typing import Annotated

from typer import Option, Typer

import crawlsift
from crawlsift.cli.options import (
    Engine,
    StoreArgument,
    Workers,
)

commands = Typer()


@commands.command()
def takedown(
    store: StoreArgument,
    domain: Annotated[
        list[str] | None,
        Option("--domain", metavar="DOMAIN", help="A domain, with its subdomains. Repeatable."),
    ] = None,
    url: Annotated[
        list[str] | None, Option("--url", metavar="URL", help="One page. Repeatable.")
    ] = None,
    engine: Engine = "local",
    workers: Workers = None,
) -> None:
    """Keep a domain or URL out of releases, now and later."""
    from crawlsift.summaries.takedown import taken_down

    amended = crawlsift.take_down(
        store, domains=domain or (), urls=url or (), engine=engine, workers=workers, progress=True
    )
    print(taken_down(amended))
