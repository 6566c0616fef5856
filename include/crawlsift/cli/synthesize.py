"""The command that has a model rewrite a release."""

from typing import Annotated, Any

from typer import BadParameter, Option, Typer

import crawlsift
from crawlsift.cli.options import Engine, StoreArgument, Workers
from crawlsift.synthesis import CONCURRENCY, KEY_VARIABLE, RETRIES, STYLES, TIMEOUT

commands = Typer()


@commands.command(epilog=f"If the server needs a key, set {KEY_VARIABLE}.")
def synthesize(
    store: StoreArgument,
    model: Annotated[str, Option("--model", metavar="MODEL", help="As the server names it.")],
    style: Annotated[
        str, Option(metavar="NAME|FILE", help=f"{', '.join(STYLES)}, or a template with {{text}}.")
    ],
    as_name: Annotated[str, Option("--as", metavar="NAME", help="What to call the result.")],
    endpoint: Annotated[
        str | None,
        Option(metavar="URL", help="An OpenAI-compatible server: http://localhost:8000/v1"),
    ] = None,
    name: Annotated[
        str | None, Option(help="The release to rewrite. By default main, or the only one.")
    ] = None,
    language: Annotated[
        list[str] | None, Option(metavar="CODE", help="Only documents in this. Repeatable.")
    ] = None,
    min_score: Annotated[
        float | None, Option(help="Only documents with this quality_score or more.")
    ] = None,
    sample: Annotated[
        str | None, Option(metavar="SIZE", help="Only a repeatable sample, such as 1000 or 5%.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Estimate the tokens, and send nothing.")
    ] = False,
    budget: Annotated[
        str | None,
        Option(metavar="TOKENS", help="The most that prompts and answers may take, such as 50M."),
    ] = None,
    partial: Annotated[
        bool, Option("--partial", help="If the budget runs out, publish what it covered.")
    ] = False,
    concurrency: Annotated[int, Option(help="Requests at once.")] = CONCURRENCY,
    retries: Annotated[int, Option(help="Of a request that a later try may mend.")] = RETRIES,
    timeout: Annotated[float, Option(help="Seconds to wait for an answer.")] = TIMEOUT,
    settings: Annotated[
        str | None, Option(metavar="FILE", help="A YAML file of the settings that --set takes.")
    ] = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Change a setting: synthesis.max_tokens=4096"),
    ] = None,
    engine: Engine = "local",
    workers: Workers = None,
) -> None:
    """Have a model rewrite a release's text, as a new release."""
    from crawlsift.recipe import parse_overrides
    from crawlsift.summaries.release import published
    from crawlsift.summaries.synthesize import estimated

    choices: dict[str, Any] = {
        "model": model,
        "style": style,
        "as_name": as_name,
        "name": name,
        "languages": language or (),
        "min_score": min_score,
        "sample": sample,
        "settings": settings,
        "overrides": parse_overrides(assignments or ()),
        "engine": engine,
        "workers": workers,
        "progress": True,
    }
    if dry_run:
        print(estimated(crawlsift.estimate_synthesis(store, **choices)))
        return
    if not endpoint:
        raise BadParameter("It is needed, except in a dry run.", param_hint="--endpoint")
    release = crawlsift.synthesize(
        store,
        endpoint=endpoint,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        budget=budget,
        partial=partial,
        **choices,
    )
    print(published(release))
