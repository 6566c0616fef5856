"""The command that draws a training set from releases."""

from typing import Annotated

from typer import Argument, Option, Typer

import crawlsift
from crawlsift.cli.options import (
    Engine,
    StoreOption,
    Workers,
)

commands = Typer()


@commands.command()
def mix(
    file: Annotated[
        str, Argument(metavar="FILE", help="A YAML file: sources, a budget, weights and caps.")
    ],
    store: StoreOption,
    name: Annotated[
        str | None, Option(help="What to call the mix. By default the file's name.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting: languages.zh=30"),
    ] = None,
    engine: Engine = "local",
    workers: Workers = None,
) -> None:
    """Draw training and validation sets from releases."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.release import published

    overrides = parse_overrides(assignments or ())
    release = crawlsift.mix(
        file, store, overrides=overrides, name=name, engine=engine, workers=workers, progress=True
    )
    print(published(release))
