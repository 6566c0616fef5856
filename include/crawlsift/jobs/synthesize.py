"""Synthesize: from a part of a release, through a model, to another release.

done = run(SPLITTING, start(...))
publish(run(GRAPH, ask(done, ...)))
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import PurePath
from typing import Any

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest, release
from crawlsift.recipe.amounts import amount
from crawlsift.recipe.synthesis import SynthesisSettings, load_synthesis
from crawlsift.releases.lineage import Lineage
from crawlsift.releases.pointer import folder_of
from crawlsift.releases.release import Release, current_release, current_releases, open_release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.dedup.earlier import earlier_indexes
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.draft import blocks_of
from crawlsift.stages.filter import QUALITY_SCORE
from crawlsift.stages.run import Output, Run
from crawlsift.stages.synthesize import ask as asking
from crawlsift.stages.synthesize.ask import Estimate, Progress
from crawlsift.stages.synthesize.order import Order
from crawlsift.stages.synthesize.pick import Pick
from crawlsift.stages.synthesize.split import Split
from crawlsift.stages.synthesize.vet import Asked, Vet
from crawlsift.stages.synthesize.write import WriteRewrites
from crawlsift.steps.language import Language
from crawlsift.storage import web
from crawlsift.storage.files import DamagedFileError
from crawlsift.storage.store import Store
from crawlsift.synthesis.answers import answer_files, folder_for
from crawlsift.synthesis.asking import connect
from crawlsift.synthesis.endpoint import Endpoint
from crawlsift.synthesis.prompts import Prompt, require_target, template_of
from crawlsift.synthesis.turns import turn

SPLITTING: pipeline.Graph = {"pick": [Pick], "split": [Split]}
GRAPH: pipeline.Graph = {
    "vet": [Vet],
    "filter": ingest.GRAPH["filter"],
    "dedup": [WriteRewrites if stage is Write else stage for stage in ingest.GRAPH["dedup"]],
    **release.GRAPH,
}


def start(
    store: Store,
    as_name: str,
    model: str,
    style: str | os.PathLike[str],
    *,
    endpoint: Endpoint | None = None,
    name: str | None = None,
    languages: str | Sequence[str] = (),
    min_score: float | None = None,
    sample: float | str | None = None,
    settings: str | os.PathLike[str] | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> str:
    """Make every check that can be made now, so that nothing fails after it has been paid for."""
    source = _source(store, name, as_name)
    chosen = {"languages": languages or None, "min_score": min_score, "sample": sample}
    options = {f"selection.{key}": value for key, value in chosen.items() if value is not None}
    options |= {"synthesis.model": model.strip(), "synthesis.style": os.fspath(style).strip()}
    wanted = load_synthesis(source.manifest.recipe, settings, options, overrides or {})
    own, recipe = wanted.synthesis, wanted.recipe()
    if own.language:
        detector = wanted.filter.language or Language()
        require_target(own.language, detector if wanted.vetting.same_language else None)
    prompt = Prompt(model=own.model, template=template_of(own.style), sampling=own.sampling())
    # A template's path would make the release depend on the machine.
    own = own.model_copy(update={"style": PurePath(web.public(own.style)).stem.lower()})
    try:
        recipe.models()
    except CrawlsiftError as error:
        raise CrawlsiftError(
            f"{str(error).rstrip('.')}. The language model, lists and benchmarks of "
            f"'{source.name}' carry over. If one has moved, set its new address, or set it off."
        ) from None
    request = ingest.request_for(as_name, recipe)
    earlier_indexes(store, request)
    has_languages = bool(source.manifest.recipe.get("filter", {}).get("language"))
    order = Order(
        settings=wanted.model_copy(update={"synthesis": own}),
        prompt=prompt,
        source=source.version.folder,
        blocks=_blocks(source, wanted, has_languages),
        detector=None if has_languages else recipe.filter.language or Language(),
    )
    # With answers in the store, the run may need no server.
    if endpoint and not answer_files(store, folder_for(prompt)):
        with closing(connect(endpoint)) as client:
            client.models()
    run = Run.begin(store, as_name, request=request, order=order)
    return pipeline.started(run.having("takedowns", Takedowns.read(store)))


def tokens_in(budget: int | str | None) -> int | None:
    try:
        if (tokens := None if budget is None else int(amount(budget))) is None or tokens > 0:
            return tokens
    except (ValueError, OverflowError):
        pass
    raise CrawlsiftError(f"'{budget}' is not a budget. Give a number of tokens, such as 50M.")


def estimate(store: Store, done: Sequence[str]) -> Estimate:
    """The end of a dry run."""
    try:
        with _reading_pieces(store):
            return Estimate.of(pipeline.collect(store, done))
    finally:
        pipeline.end(store, done)


def ask(
    store: Store,
    done: Sequence[str],
    endpoint: Endpoint,
    *,
    budget: int | None = None,
    partial: bool = False,
    progress: Progress = lambda done, total: None,
) -> str:
    """Get the answers that the store lacks, and return what GRAPH starts from."""
    run = pipeline.collect(store, done)
    with turn(store, folder_for(Order.of(run).prompt)), _reading_pieces(store):
        is_covered = asking.ask(run, endpoint, budget, progress)
        if not (is_covered or partial):
            left = Estimate.of(run)
            otherwise = " To publish what there is, add --partial." if left.stored else ""
            raise CrawlsiftError(
                f"The budget of {budget:,} tokens cannot be sure to cover another request, so "
                f"nothing was published. {left.stored:,} answers are stored, which took "
                f"{left.stored_tokens:,} tokens, and {left.requests:,} are missing. To go on, "
                f"raise it: all would take about {left.budget:,}.{otherwise}"
            )
    return pipeline.started(run.having("asked", Asked(is_partial=not is_covered)))


@contextmanager
def _reading_pieces(store: Store) -> Iterator[None]:
    try:
        yield
    except DamagedFileError as error:
        store.delete(error.key)  # Without it, its part counts as unfinished.
        raise pipeline.StartAgainError.after(error) from None


def _source(store: Store, name: str | None, as_name: str) -> Release:
    folder_of(as_name)
    if (own := current_release(store, as_name)) and not Lineage.of(own.manifest):
        raise CrawlsiftError(f"'{as_name}' is a release, and not synthetic: choose another name.")
    if not name:
        # So that the same command works again, once it has added a release to the store.
        real = [
            each.name for each in current_releases(store.address) if not each.profile.is_derived
        ]
        name = real[0] if len(real) == 1 else None
    source = open_release(store.address, name)
    if source.manifest.mix or Lineage.of(source.manifest):
        kind = "a mix" if source.manifest.mix else "synthetic"
        raise CrawlsiftError(f"'{source.name}' is {kind}. Name a release that it was made from.")
    return source


def _blocks(source: Release, wanted: SynthesisSettings, has_languages: bool) -> list[list[Output]]:
    """Their files of documents, less those of other languages."""
    selection, present = wanted.selection, source.profile.figures.languages
    if selection.min_score is not None and QUALITY_SCORE not in source.columns():
        raise CrawlsiftError(
            f"'{source.name}' has no {QUALITY_SCORE}. Make it with filter.quality.model set, or "
            "give no lowest score."
        )
    languages = selection.languages if has_languages else ()
    if absent := [code for code in languages if code not in present]:
        raise CrawlsiftError(
            f"'{source.name}' has no document in '{absent[0]}'. It has {', '.join(present)}."
        )
    folders = tuple(f"data/{code}/" for code in languages) or "data/"
    blocks = ([f for f in files if f.name.startswith(folders)] for files in blocks_of(source))
    return list(filter(None, blocks))
