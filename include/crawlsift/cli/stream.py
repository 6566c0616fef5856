"""The command that follows a stream."""

import os
import signal
import sys
from threading import Event
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import crawlsift
from crawlsift.cli.options import Assignments, RecipeName, StoreOption, Workers
from crawlsift.jobs import KEEP_MINUTES

if TYPE_CHECKING:
    from crawlsift.releases.release import Release

commands = Typer()


@commands.command()
def stream(
    source: Annotated[
        str,
        Argument(
            metavar="SOURCE",
            help="kafka://HOST:PORT/TOPIC, CC-NEWS (from this month) or CC-NEWS-YYYY-MM.",
        ),
    ],
    store: StoreOption,
    recipe: RecipeName = "default",
    assignments: Assignments = None,
    name: Annotated[
        str | None, Option(help="What to call the release. By default the topic, or CC-NEWS.")
    ] = None,
    kafka_config: Annotated[
        str | None, Option(metavar="FILE", help="librdkafka's properties, for SASL and TLS.")
    ] = None,
    batch_size: Annotated[
        int | None, Option(help="The most in a batch. By default 10000 messages, or 4 files.")
    ] = None,
    batch_seconds: Annotated[
        float | None,
        Option(
            help="How long a batch stays open (60), or the wait between looks at CC-NEWS (600)."
        ),
    ] = None,
    to_end: Annotated[bool, Option("--to-end", help="Stop after what is there now.")] = False,
    idle_seconds: Annotated[
        float | None, Option(help="Stop once nothing has come for this long.")
    ] = None,
    skip_lost: Annotated[
        bool, Option("--skip-lost", help="Go on although the source has lost unread data.")
    ] = False,
    keep_minutes: Annotated[
        float, Option(help="How long a superseded version stays for its readers.")
    ] = KEEP_MINUTES,
    workers: Workers = None,
) -> None:
    """Append a Kafka topic or CC-NEWS to a release, live."""
    stop = _stop_on_signals()
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.release import published

    has_grown = False

    def announce(release: "Release") -> None:
        nonlocal has_grown
        has_grown = True
        print(_progress(release), flush=True)

    print("A line will follow each batch that is published. Ctrl-C stops.", file=sys.stderr)
    release = crawlsift.stream(
        source,
        store,
        recipe=recipe,
        overrides=parse_overrides(assignments or ()),
        name=name,
        kafka_config=kafka_config,
        batch_size=batch_size,
        batch_seconds=batch_seconds,
        to_end=to_end,
        idle_seconds=idle_seconds,
        skip_lost=skip_lost,
        keep_minutes=keep_minutes,
        workers=workers,
        stop=stop,
        on_version=announce,
    )
    if not release:
        print("Nothing came, so nothing was published.")
    else:
        print(published(release) if has_grown else f"Nothing new since {release}.")


def _progress(release: "Release") -> str:
    return (
        f"{release.version.published:%Y-%m-%d %H:%M:%S} {release}: "
        f"{release.profile.documents:,} kept of {release.profile.pages:,} so far"
    )


def _stop_on_signals() -> Event:
    """The first lets the batch in hand be published. The second leaves it to the next start."""
    stop = Event()

    def stopping(number: int, _: object) -> None:
        if stop.is_set():
            sys.exit(128 + number)
        stop.set()
        # Unlike print, this is safe in the middle of another print.
        os.write(2, b"Stopping after the batch in hand. Signal again to stop at once.\n")

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, stopping)
    return stop
