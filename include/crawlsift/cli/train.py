"""The command that fits a quality classifier."""

from typing import Annotated

from typer import Argument, Option, Typer

import crawlsift
from crawlsift.cli.options import (
    Assignments,
    Engine,
    MaxFiles,
    Name,
    RecipeName,
    StoreOption,
    Workers,
)

commands = Typer()


@commands.command()
def train_classifier(
    good: Annotated[
        list[str],
        Argument(metavar="GOOD", help="Text to imitate, as any input that run takes."),
    ],
    store: StoreOption,
    crawl: Annotated[
        list[str] | None,
        Option(metavar="INPUT", help="Text to set against it, instead of a release. Repeatable."),
    ] = None,
    name: Name = None,
    recipe: RecipeName = "default",
    assignments: Assignments = None,
    seed: Annotated[int, Option(help="Decides the sample and what is held out.")] = 0,
    engine: Engine = "local",
    workers: Workers = None,
    max_files: MaxFiles = None,
) -> None:
    """Fit a quality classifier: good text against a release."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.train import trained

    classifier = crawlsift.train_classifier(
        good,
        store,
        crawl=crawl or (),
        name=name,
        recipe=recipe,
        overrides=parse_overrides(assignments or ()),
        seed=seed,
        engine=engine,
        workers=workers,
        max_files=max_files,
        progress=True,
    )
    print(trained(classifier))
