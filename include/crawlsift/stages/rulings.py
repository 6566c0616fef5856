"""Steps applied to a batch in turn, each to the documents that those before it have kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.documents import with_columns
from crawlsift.steps.step import Outcome, Step


@dataclass(frozen=True)
class Ruling:
    step: Step
    outcome: Outcome
    given: pa.RecordBatch
    judged: pa.RecordBatch
    """The same documents, with the step's columns."""
    kept: NDArray[np.bool_]
    survivors: pa.RecordBatch
    verdicts: dict[str, NDArray[Any]]
    """The `reason`, `value` and `limit` of each document that is not kept."""


def rulings(steps: Sequence[Step], documents: pa.RecordBatch) -> Iterator[Ruling]:
    for step in steps:
        outcome = step(documents)
        judged = with_columns(documents, **outcome.columns)
        kept, verdicts = _first_failures(outcome, len(documents))
        survivors = judged if kept.all() else judged.filter(kept)
        yield Ruling(step, outcome, documents, judged, kept, survivors, verdicts)
        documents = survivors


def _first_failures(
    outcome: Outcome, count: int
) -> tuple[NDArray[np.bool_], dict[str, NDArray[Any]]]:
    kept = np.ones(count, bool)
    reason = np.empty(count, object)
    value, limit = np.full((2, count), np.nan)
    for rejection in outcome.rejections:
        fails = kept & np.asarray(rejection.rows, bool)
        kept &= ~fails
        reason[fails] = rejection.reason
        for column, measured in ((value, rejection.value), (limit, rejection.limit)):
            if measured is not None:
                np.copyto(column, np.asarray(measured, float), where=fails)
    lost = ~kept
    return kept, {"reason": reason[lost], "value": value[lost], "limit": limit[lost]}
