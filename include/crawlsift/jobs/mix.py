"""Mix: from releases to one shuffled release, with a budget and shares of its own."""

from collections.abc import Iterable

from crawlsift import pipeline
from crawlsift.exports.manifest import TOKENIZER
from crawlsift.exports.tokenizer_files import load_tokenizer
from crawlsift.jobs import release
from crawlsift.recipe.mix import Mix
from crawlsift.releases.pointer import folder_of
from crawlsift.releases.release import DEFAULT_NAME, open_release
from crawlsift.stages.claims import claim
from crawlsift.stages.dedup.elect import Elect
from crawlsift.stages.mix.balance import Balance, Tally
from crawlsift.stages.mix.cap import Cap, Sites
from crawlsift.stages.mix.count import Count
from crawlsift.stages.mix.dedup import ClusterSources, IndexSources, MatchSources
from crawlsift.stages.mix.draw import Draw
from crawlsift.stages.mix.fit import Fit
from crawlsift.stages.mix.order import Counting
from crawlsift.stages.mix.shuffle import Shuffle
from crawlsift.stages.mix.sources import chosen_releases, order_of
from crawlsift.stages.mix.survey import Survey
from crawlsift.stages.run import Run
from crawlsift.storage.files import File, short_digest
from crawlsift.storage.store import WORK, Store

GRAPH: pipeline.Graph = {
    "count": [Count],
    "dedup": [IndexSources, MatchSources, Elect, ClusterSources],
    "sample": [Survey, Fit, Sites, Cap, Tally, Balance],
    "write": [Draw, Shuffle],
    **release.GRAPH,
}


def draws_on(store: Store, mix: Mix, names: Iterable[str]) -> bool:
    """Whether any of these releases is among the sources."""
    releases = (open_release(store.address, name) for name in names if mix.source_of(name))
    return any(not release.manifest.mix for release in releases)


def start(store: Store, mix: Mix) -> str:
    """Check what was asked for, and settle on the current version of each source."""
    name = mix.name or DEFAULT_NAME
    folder_of(name)
    order = order_of(mix, chosen_releases(store, mix))
    if not mix.tokenizer:
        return pipeline.started(Run.begin(store, name, order=order))
    tokenizer = load_tokenizer(mix.tokenizer, mix.end_of_text)
    run = Run.begin(store, name, order=order)
    folder = f"{WORK}/tokenizers/{short_digest(tokenizer.definition)}"
    # No stage could make it again, if `gc` took it before the first one had claimed it.
    claim(store, run.folder, [folder])
    definition = File.write(store, f"{folder}/{TOKENIZER}", tokenizer.definition)
    counting = Counting(
        name=tokenizer.name, definition=definition, end_of_text=tokenizer.end_of_text
    )
    return pipeline.started(run.having("order", order.model_copy(update={"counting": counting})))
