"""The `crawlsift` command."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import msgspec
from typer import Argument, Option, Typer

import crawlsift
from crawlsift.errors import CrawlsiftError

app = Typer(
    help="Common Crawl in, a validated, training-ready dataset out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_STORE_HELP = "A folder or an s3:// prefix."
StoreArgument = Annotated[str, Argument(metavar="STORE", help=_STORE_HELP)]
Name = Annotated[str | None, Option(help="The release. By default main, or the only one.")]
VersionNumber = Annotated[int | None, Option(help="The version. By default the current one.")]
StoreOption = Annotated[str, Option(help=_STORE_HELP)]
RecipeName = Annotated[str, Option(help="A YAML file, or default, fineweb, extract or dedup.")]
Assignments = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Change a setting: filter.language.keep=en,zh"),
]
Workers = Annotated[int | None, Option(help="Processes. By default one per core.")]
MaxFiles = Annotated[int | None, Option(help="Read a repeatable sample of this many files.")]


@app.command()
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
    workers: Workers = None,
    max_files: MaxFiles = None,
) -> None:
    """Turn crawl files into a validated release."""
    from crawlsift import summaries
    from crawlsift.recipe import parse_overrides

    release = crawlsift.run(
        inputs,
        store,
        recipe=recipe,
        overrides=parse_overrides(assignments or ()),
        name=name,
        workers=workers,
        max_files=max_files,
        progress=True,
    )
    print(summaries.published(release))


@app.command()
def cat(
    store: StoreArgument,
    name: Name = None,
    version: VersionNumber = None,
    rejected: Annotated[bool, Option("--rejected", help="Print the ledger instead.")] = False,
) -> None:
    """Print a release as JSON Lines."""
    release = crawlsift.open_release(store, name, version)
    encoder = msgspec.json.Encoder()
    for batch in release.ledger() if rejected else release.documents():
        sys.stdout.buffer.write(encoder.encode_lines(batch.to_pylist()))


@app.command("list")
def list_(
    store: StoreArgument,
    name: Annotated[str | None, Option(help="Show this release's funnel instead.")] = None,
) -> None:
    """List a store's releases and their versions."""
    from crawlsift import summaries

    if name:
        print(summaries.published(crawlsift.open_release(store, name)))
    else:
        print(summaries.listing(crawlsift.list_releases(store)))


@app.command()
def verify(store: StoreArgument, name: Name = None, version: VersionNumber = None) -> None:
    """Check a release's files against its manifest."""
    release = crawlsift.open_release(store, name, version)
    title = f"{release.name}, version {release.version.number}"
    if faults := release.verify():
        raise CrawlsiftError("\n  ".join([f"{title}, is damaged:", *faults]))
    print(f"{title}: all {len(release.manifest.files)} files match the manifest.")


@app.command()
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
    workers: Workers = None,
    max_files: MaxFiles = None,
) -> None:
    """Fit a quality classifier: good text against a sample of a release."""
    from crawlsift import summaries
    from crawlsift.recipe import parse_overrides

    classifier = crawlsift.train_classifier(
        good,
        store,
        crawl=crawl or (),
        name=name,
        recipe=recipe,
        overrides=parse_overrides(assignments or ()),
        seed=seed,
        workers=workers,
        max_files=max_files,
        progress=True,
    )
    print(summaries.trained(classifier))


def main() -> None:
    # So that a stopped run ends its workers and removes its downloads.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The libraries make a million lasting objects, and searching them for cycles costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="crawlsift")
    except (CrawlsiftError, OSError) as error:
        sys.exit(f"Error: {error}")
