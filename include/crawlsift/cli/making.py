"""Commands that make releases and models."""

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
def run(
    inputs: Annotated[
        list[str],
        Argument(
            metavar="INPUT...",
            help="A crawl id, a path listing, or files, folders and patterns (local, s3:// or "
            "https://) of WARC, WET, ARC, JSON Lines or Parquet.",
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
    """Draw a shuffled training set, and a validation split, from releases."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.release import published

    overrides = parse_overrides(assignments or ())
    release = crawlsift.mix(
        file, store, overrides=overrides, name=name, engine=engine, workers=workers, progress=True
    )
    print(published(release))


@commands.command()
def train_classifier(
    good: Annotated[
        list[str],
        Argument(metavar="GOOD...", help="Text to imitate, as any input that run takes."),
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
    """Fit a quality classifier: good text against a sample of a release."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.classifier import trained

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
