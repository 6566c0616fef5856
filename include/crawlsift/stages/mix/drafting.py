"""The draft that a mix amounts to, once its files are written."""

from importlib.metadata import version

from crawlsift.releases.lineage import SYNTHETIC_TOKENS
from crawlsift.releases.manifest import Input, MixSplit, Mixture
from crawlsift.releases.reasons import survivor_release
from crawlsift.stages.dedup.drafting import funnel
from crawlsift.stages.draft import Draft, in_blocks
from crawlsift.stages.mix.balance import Balanced
from crawlsift.stages.mix.draw import REPEATS, TOKENS, Draw
from crawlsift.stages.mix.order import Order
from crawlsift.stages.run import Manifest, Part, Run


def draft_of(run: Run, written: Manifest) -> Draft:
    order, balanced, drawn = Order.of(run), Balanced.of(run), run.manifest(Draw.name)
    tallies, counting, data = drawn.tallies(), order.counting, written.files("data")
    sources = {each.name: tallies[TOKENS + each.name] for each in order.releases}
    mixture = Mixture(
        budget=balanced.budget,
        tokenizer=counting and counting.name,
        tokens=sum(sources.values()),
        shares=balanced.shares,
        sources=sources,
        repeats=tallies[REPEATS],
        splits={
            split: MixSplit(
                rows=sum(file.rows for file in data if file.name.startswith(f"data/{split}/")),
                tokens=tokens,
            )
            for split, tokens in sorted(written.tallies().items())
        },
    )
    rejected = drawn.rejected()
    duplicates = {each: rejected.pop(each) for each in list(rejected) if survivor_release(each)}
    figures = {REPEATS: mixture.repeats}
    if synthetic := order.rewritten():
        figures[SYNTHETIC_TOKENS] = sum(sources[name] for name in synthetic)
    stages = [
        ("dedup", Part(files=[], rejected=duplicates, tallies={})),
        (Draw.name, Part(files=[], rejected=rejected, tallies=figures)),
    ]
    # Each further copy is a row to account for, in the data or, once taken down, in the ledger.
    received = sum(each.documents for each in order.releases) + mixture.repeats
    # A tokenizer's path would make the release depend on the machine.
    settings = order.mix.model_dump(mode="json") | {"tokenizer": mixture.tokenizer}
    return Draft(
        stages=funnel(received, [(name, Manifest(parts=[part])) for name, part in stages]),
        recipe={"mix": settings, **order.standards},
        models={"crawlsift": version("crawlsift")}
        | ({"tokenizer": counting.definition.sha256} if counting else {}),
        made_from=tuple(each.folder for each in order.releases),
        mix=mixture,
        inputs=[
            Input(address=each.folder, pages=each.documents, cut_off=False)
            for each in order.releases
        ],
        blocks=in_blocks([*data, *drawn.files("ledger"), *written.files("ledger")]),
    )
