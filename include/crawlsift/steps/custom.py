"""A user's own function as a step."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa
from pydantic import JsonValue, model_validator

from crawlsift.documents import with_columns
from crawlsift.errors import CrawlsiftError
from crawlsift.steps.step import Outcome, Rejection, Step
from crawlsift.storage.files import sha256


class Custom(Step):
    purpose = "unknown"

    function: str
    """An import path, such as `my_steps.shouting`. The current folder is searched too."""
    options: dict[str, JsonValue] = {}  # noqa: RUF012 (pydantic copies defaults)
    """Keyword arguments for the function."""

    @model_validator(mode="before")
    @classmethod
    def _from_path_alone(cls, typed: object) -> object:
        return {"function": typed} if isinstance(typed, str) else typed

    @model_validator(mode="after")
    def _callable_with_options(self) -> Self:
        try:
            inspect.signature(_load(self.function)[0]).bind(None, **self.options)
        except (ImportError, SyntaxError, AttributeError, TypeError) as error:
            raise ValueError(f"cannot call {self.function}: {error}") from None
        return self

    def models(self) -> dict[str, str]:
        return {self.function: _load(self.function)[1]}

    def __call__(self, documents: pa.RecordBatch) -> Outcome:
        try:
            outcome = _load(self.function)[0](documents, **self.options)
        except CrawlsiftError:
            raise
        except Exception as error:
            error.add_note(f"Your step {self.function} failed. Mend it, and run again.")
            raise
        if not isinstance(outcome, Outcome):
            raise CrawlsiftError(f"{self.function} must return a crawlsift.Outcome.")
        if mistake := _mistake_in(outcome, documents):
            raise CrawlsiftError(f"{self.function} must give {mistake}.")
        return outcome


def _mistake_in(outcome: Outcome, documents: pa.RecordBatch) -> str | None:
    """NumPy would broadcast, and take one row's number for a verdict on every row."""
    try:
        with_columns(documents, **outcome.columns)
    except (pa.ArrowException, ValueError, TypeError):
        return "one value a row, and only numbers in a new column"
    if not isinstance(outcome.rejections, Sequence):
        return "its rejections in a list"
    each_row = (len(documents),)
    for rejection in outcome.rejections:
        if not (isinstance(rejection, Rejection) and isinstance(rejection.reason, str)):
            return "each rejection as a crawlsift.Rejection, with its reason first"
        rows = np.asarray(rejection.rows)
        if rows.shape != each_row or (rows.size and rows.dtype.kind not in "bO"):
            return f"True or False for each row, as the rows of '{rejection.reason}'"
        if {np.asarray(each).shape for each in (rejection.value, rejection.limit)} - {(), each_row}:
            return f"one number, or one a row, as the value and limit of '{rejection.reason}'"
    if any(np.shape(counts) != each_row for counts in outcome.tallies.values()):
        return "one count a row in each tally"
    return None


@cache
def _load(path: str) -> tuple[Callable[..., Any], str]:
    """The function, and the digest that its module's file had when it was imported."""
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    function = pkgutil.resolve_name(path)
    return function, sha256(Path(inspect.getfile(inspect.unwrap(function))).read_bytes())
