"""The command that ingests crawl files."""

from typing import Annotated

from typer import Argument, Option, Typer

import crawlsift
from crawlsift.cli.options import (
    Assignments,
    Engine,
    MaxFiles,
    RecipeName,
    StoreOption,
    Workers,
)

commands = Typer()


@commands.command()
def run(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT",
            help="A crawl id, a path listing, or files, folders and patterns (local, s3:// or "
            "https://) of WARC, WET, ARC, JSON Lines or Parquet. sample is a small built-in crawl.",
        ),
    ],
    store: StoreOption,
    recipe: RecipeName = "default",
    assignments: Assignments = None,
    name: Annotated[
        str | None, Option(help="What to call the release. By default main, or the crawl's id.")
    ] = None,
    engine: Engine = "local",
    workers: Workers = None,
    max_files: MaxFiles = None,
) -> None:
    """Turn crawl files into a validated release."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.release import published

    release = crawlsift.run(
        inputs,
        store,
        recipe=recipe,
        overrides=parse_overrides(assignments or ()),
        name=name,
        engine=engine,
        workers=workers,
        max_files=max_files,
        progress=True,
    )
    print(published(release))
