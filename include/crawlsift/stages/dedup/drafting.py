"""The draft that an ingest amounts to, once its blocks are written."""

from collections.abc import Sequence
from typing import Any

from crawlsift.formats import CUT_OFF
from crawlsift.releases.manifest import Input, StageCounts
from crawlsift.releases.pointer import RELEASES
from crawlsift.releases.profile import funnel_of
from crawlsift.settings import Settings
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.draft import Draft
from crawlsift.stages.excerpts import saved_excerpts
from crawlsift.stages.extract import PAGES, Extract
from crawlsift.stages.filter import Filter
from crawlsift.stages.run import Manifest, Run
from crawlsift.stages.select import Select
from crawlsift.storage import web


def draft_of(run: Run, written: Manifest) -> Draft:
    extracted = run.manifest(Extract.name)
    inputs = [
        Input(
            address=web.public(source.address),
            pages=part.tallies.get(PAGES, 0),
            cut_off=CUT_OFF in part.rejected,
        )
        for source, part in zip(run.sources, extracted.parts, strict=True)
    ]
    return draft_from(run, inputs, Extract.name, written)


def draft_from(run: Run, inputs: list[Input], first_stage: str, written: Manifest) -> Draft:
    """Of any run whose first stage made segments of its inputs."""
    filtered = Manifest(parts=run.manifest(Filter.name).parts + run.manifest(Select.name).parts)
    indexed = [file.key for file in run.manifest(Index.name).files("fingerprints")]
    earlier = {key.rpartition("/index/")[0] for key in indexed if key.startswith(RELEASES)}
    stages = [(first_stage, run.manifest(first_stage)), ("filter", filtered), ("dedup", written)]
    return Draft(
        stages=funnel(sum(each.pages for each in inputs), stages),
        recipe=public_recipe(run.recipe),
        models=run.request.models,
        index=run.recipe.dedup and run.recipe.dedup.index(),
        deduplicated_against=tuple(sorted(earlier)),
        inputs=inputs,
        blocks=[part.files for part in written.parts],
        samples=tuple(saved_excerpts(run.store, filtered)),
        honoured=run.takedowns,
    )


def funnel(received: int, manifests: Sequence[tuple[str, Manifest]]) -> list[StageCounts]:
    """What became of the pages, stage by stage."""
    rejected = {name: manifest.rejected() for name, manifest in manifests}
    return funnel_of(received, rejected, {name: each.tallies() for name, each in manifests})


def public_recipe(recipe: Settings) -> dict[str, Any]:
    """As a release shows it. The address of a model or a list may be signed."""
    return {name: _public(value) for name, value in recipe.model_dump(mode="json").items()}


def _public(settings: Any) -> Any:
    if isinstance(settings, dict):
        return {key: _public(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_public(value) for value in settings]
    return web.public(settings) if isinstance(settings, str) else settings
