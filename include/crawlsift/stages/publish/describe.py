"""The release that a validated run amounts to."""

from typing import Any

from crawlsift.formats import CUT_OFF
from crawlsift.releases.manifest import Input, ReleaseManifest, Validation
from crawlsift.releases.pointer import RELEASES, folder_of
from crawlsift.stages.dedup.index import Index
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.extract import PAGES, Extract
from crawlsift.stages.funnel import funnel
from crawlsift.stages.run import Output, Run
from crawlsift.stages.validate.checkpoint import Checkpoint
from crawlsift.storage import web
from crawlsift.storage.files import File, short_digest

_RELEASED = ("data", "ledger", "index")


def released_files(run: Run) -> list[list[Output]]:
    """The work files that a release is made of, by block. The report goes with the first."""
    parts = run.manifest(Write.name).parts
    first, *rest = ([file for file in part.files if file.kind in _RELEASED] for part in parts)
    return [first + run.manifest(Checkpoint.name).files("report"), *rest]


def describe(run: Run) -> tuple[str, ReleaseManifest]:
    """The release's folder, which is named after its content, and its manifest less the card."""
    stages = funnel(run)
    (result,) = run.manifest(Checkpoint.name).files("result")
    files = [
        File(key=file.name, size=file.size, sha256=file.sha256, rows=file.rows)
        for group in released_files(run)
        for file in group
    ]
    inputs = [
        Input(
            address=web.public(source.address),
            pages=part.tallies.get(PAGES, 0),
            cut_off=CUT_OFF in part.rejected,
        )
        for source, part in zip(run.sources, run.manifest(Extract.name).parts, strict=True)
    ]
    indexed = run.manifest(Index.name).files("fingerprints")
    manifest = ReleaseManifest(
        name=run.state.name,
        pages=stages[0].received,
        documents=stages[-1].kept,
        rejected=stages[0].received - stages[-1].kept,
        stages=stages,
        validation=Validation.model_validate_json(result.read(run.store)),
        recipe=_public(run.recipe.model_dump(mode="json")),
        models=run.state.models,
        index=run.recipe.dedup and run.recipe.dedup.index(),
        deduplicated_against=sorted(
            {file.key.rpartition("/index/")[0] for file in indexed if file.key.startswith(RELEASES)}
        ),
        files=sorted(files, key=lambda file: file.key),
        inputs=inputs,
    )
    digest = short_digest(manifest.model_dump_json().encode())[:12]
    return f"{folder_of(run.state.name)}/{digest}", manifest


def _public(settings: Any) -> Any:
    """The address of a model or a list may be signed."""
    if isinstance(settings, dict):
        return {key: _public(value) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_public(value) for value in settings]
    return web.public(settings) if isinstance(settings, str) else settings
