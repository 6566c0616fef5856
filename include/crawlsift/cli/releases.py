"""The commands that read a store's releases."""

import sys
from collections import Counter
from typing import Annotated

from typer import Argument, Option, Typer

import crawlsift
from crawlsift.cli.options import Name, StoreArgument, VersionNumber
from crawlsift.errors import CrawlsiftError

NameOrAll = Annotated[str | None, Option(help="The release. By default every one.")]

commands = Typer()


@commands.command()
def cat(
    store: StoreArgument,
    name: Name = None,
    version: VersionNumber = None,
    rejected: Annotated[bool, Option("--rejected", help="Print the ledger instead.")] = False,
) -> None:
    """Print a release as JSON Lines."""
    from msgspec.json import Encoder

    release, encoder = crawlsift.open_release(store, name, version), Encoder()
    for batch in release.ledger() if rejected else release.documents():
        sys.stdout.buffer.write(encoder.encode_lines(batch.to_pylist()))


@commands.command("list")
def list_(
    store: StoreArgument,
    name: Annotated[str | None, Option(help="Show this release's funnel instead.")] = None,
) -> None:
    """List a store's releases and their versions."""
    from crawlsift.summaries.listing import listing
    from crawlsift.summaries.release import described

    if name:
        print(described(crawlsift.open_release(store, name)))
    elif releases := crawlsift.list_releases(store):
        print(listing(releases))
    else:
        crawlsift.open_release(store)  # It says that there is none, as for the other commands.


@commands.command()
def verify(store: StoreArgument, name: NameOrAll = None, version: VersionNumber = None) -> None:
    """Check releases' files against their manifests."""
    from crawlsift.releases.release import current_releases

    every = current_releases(store) if not name and version is None else []
    damage = []
    for release in every or [crawlsift.open_release(store, name, version)]:
        try:
            faults = release.verify()
        except CrawlsiftError as error:  # Such as a damaged manifest. The others still count.
            faults = [str(error)]
        if faults:
            damage.append("\n  ".join([f"{release}, failed the check:", *faults]))
        else:
            print(f"{release}: all {release.file_count()} files match the manifest.")
    if damage:
        advice = "To mend a damaged file, repeat the run that made its release."
        raise CrawlsiftError("\n".join([*damage, advice]))


@commands.command()
def explain(
    store: StoreArgument,
    page: Annotated[str, Argument(metavar="URL_OR_ID", help="The page.")],
    name: NameOrAll = None,
    version: VersionNumber = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Say what became of a page, and why."""
    from crawlsift.releases.explanation import MOST_FATES
    from crawlsift.summaries.explanation import explained

    if not (fates := crawlsift.explain(store, page, name, version)):
        where = f"'{name}'" if name else "any release"
        raise CrawlsiftError(f"No page with that URL or id was in the input of {where}.")
    for fate in fates:
        print(fate.model_dump_json(exclude_none=True) if as_json else explained(fate))
    if MOST_FATES in Counter(fate.release for fate in fates).values():
        print(f"Only the first {MOST_FATES} captures in a release are shown.", file=sys.stderr)


@commands.command()
def report(
    store: StoreArgument,
    to: Annotated[str, Option(metavar="FILE", help="Where to write it.")] = "report.html",
    name: Annotated[str | None, Option(help="The release. By default the latest few.")] = None,
    version: VersionNumber = None,
) -> None:
    """Write the Datasets page as one HTML file."""
    from crawlsift.report.page import save_report

    print(f"Report: {save_report(store, to, name, version)}")
