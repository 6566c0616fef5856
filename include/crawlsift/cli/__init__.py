"""The `crawlsift` command. Each command imports what it needs, so that `--help` is quick."""

import atexit
import gc
import signal
import sys
import warnings
from typing import Annotated, Any

from typer import Exit, Option, Typer
from typer.core import TyperGroup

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


class _Commands(TyperGroup):
    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Some commands take `--store`, so everyone tries it on the others."""
        name, command, rest = super().resolve_command(ctx, args)
        takes_it = not command or any("--store" in each.opts for each in command.params)
        if not takes_it and any(word.partition("=")[0] == "--store" for word in rest):
            ctx.fail(f"Give the store first, without --store: crawlsift {name} STORE")
        return name, command, rest

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            print("Stopped. Finished work is kept: repeat the command to go on.", file=sys.stderr)
            raise


app = Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for module in (ingest, stream, mix, synthesize, export, train, releases, takedown, garbage):
    app.add_typer(module.commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"crawlsift {version('crawlsift')}")
        raise Exit


@app.callback()
def _options(
    _: Annotated[
        bool, Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Common Crawl in, a validated, training-ready dataset out."""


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
