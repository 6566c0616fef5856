"""Dedup's own last stage, ending in a draft that says where its text came from."""

from crawlsift.releases.lineage import Lineage
from crawlsift.releases.manifest import Input
from crawlsift.stages.dedup.drafting import draft_from, public_recipe
from crawlsift.stages.dedup.write import Write
from crawlsift.stages.run import Run
from crawlsift.stages.synthesize.order import Order
from crawlsift.stages.synthesize.split import PIECES, SOURCES, Split
from crawlsift.stages.synthesize.vet import Vet
from crawlsift.synthesis.answers import folder_for


class WriteRewrites(Write):
    @classmethod
    def conclude(cls, run: Run) -> Run:
        order, tallies = Order.of(run), run.manifest(Split.name).tallies()
        inputs = [Input(address=order.source, pages=tallies[PIECES], cut_off=False)]
        draft = draft_from(run, inputs, Vet.name, run.manifest(cls.name))
        lineage = Lineage(
            source=order.source.split("/")[1],
            documents=tallies[SOURCES],
            model=order.prompt.model,
            style=order.settings.synthesis.style,
            template=order.prompt.template,
            prompt_digest=order.prompt.digest,
            answers=folder_for(order.prompt),
        )
        recipe = lineage.added_to(public_recipe(order.settings))
        changes = {"recipe": recipe, "made_from": (order.source,)}
        return draft.model_copy(update=changes).in_place(run)
