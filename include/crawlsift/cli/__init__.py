"""The `crawlsift` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import signal
import sys
import warnings

from typer import Typer

from crawlsift.cli import (
    export,
    garbage,
    ingest,
    mix,
    releases,
    stream,
    synthesize,
    takedown,
    train,
)
from crawlsift.errors import CrawlsiftError
from crawlsift.summaries.escaping import tame

app = Typer(
    help="Common Crawl in, a validated, training-ready dataset out.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (ingest, stream, mix, synthesize, export, train, releases, takedown, garbage):
    app.add_typer(module.commands)


def main() -> None:
    # So that a stopped run ends its workers and removes its downloads.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # The libraries make a million lasting objects, and searching them for cycles costs a second.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Great Expectations imports it, if it is installed. Nothing here hands it a frame.
    warnings.filterwarnings("ignore", "PySpark does not yet fully support pandas")
    try:
        app(prog_name="crawlsift")
    except (CrawlsiftError, OSError) as error:
        # A message may quote a file's name or a row.
        sys.exit("\n".join(map(tame, f"Error: {error}".split("\n"))))
