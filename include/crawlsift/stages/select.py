"""Select: the top share of each language by quality, which only the whole run's scores can tell."""

from collections.abc import Iterator
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.documents import UNDETERMINED
from crawlsift.stages.discover import spread
from crawlsift.stages.filter import QUALITY_SCORE, Filter, apply_steps
from crawlsift.stages.run import Run
from crawlsift.stages.segments import Segment, segments
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.steps.top_share import TopShare
from crawlsift.storage.tables import read_batches

MOST_SEGMENTS_READ = 400
"""A larger run's limits come from this many segments, spread over it."""


class Select(Stage):
    name = "select"

    segment: Segment
    cut: TopShare

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        quality = run.recipe.filter.quality
        if quality and quality.top_share is not None:
            cut = TopShare(column=QUALITY_SCORE, limits=_limits(run, quality.top_share))
            yield from (cls(segment=each, cut=cut) for each in segments(run.manifest(Filter.name)))

    def work(self, space: Workspace) -> None:
        apply_steps([self.cut], self.segment, space)


def _limits(run: Run, share: float) -> dict[str, float]:
    files = spread(run.manifest(Filter.name).files("scores"), MOST_SEGMENTS_READ)
    if not (batches := list(read_batches(run.store, files))):
        return {}
    table = pa.Table.from_batches(batches)
    languages = table["language"].fill_null(UNDETERMINED)
    limits = {}
    for language in sorted(languages.unique().to_pylist()):
        scores = np.sort(table[QUALITY_SCORE].filter(pc.equal(languages, language)).drop_null())
        if len(scores):
            limits[language] = float(scores[-max(round(share * len(scores)), 1)])
    return limits
