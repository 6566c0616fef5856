"""From a page to its main text."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from crawlsift.algorithms.compiled import Bytes, kernel
from crawlsift.algorithms.main_text import MODEL
from crawlsift.algorithms.main_text.features import Floats, describe
from crawlsift.algorithms.main_text.layout import lay_out
from crawlsift.algorithms.main_text.network import Weights, score
from crawlsift.algorithms.main_text.overruling import overrule
from crawlsift.algorithms.main_text.parser import Document
from crawlsift.algorithms.main_text.selection import select
from crawlsift.algorithms.main_text.tokens import TOKEN_IDS


def main_text(document: Document, weights: Weights) -> str:
    return str(_chosen(document, weights).data, "utf-8")


@kernel
def _chosen(document: Document, weights: Weights) -> Bytes:
    layout = lay_out(document)
    if not len(layout.text):
        return layout.text
    page = describe(document, layout)
    chances = score(page, weights)
    overrule(layout, chances)
    return select(layout, chances, page.lengths)


def weights_of(arrays: Mapping[str, NDArray[Any]]) -> Weights:
    """`vocabulary` lists the tokens that have embeddings, from row 1 on."""
    rows = np.zeros(TOKEN_IDS, np.uint16)
    rows[arrays["vocabulary"]] = np.arange(1, len(arrays["vocabulary"]) + 1)
    return Weights(rows, *(_aligned(arrays[name]) for name in Weights._fields[1:]))


def _aligned(array: NDArray[Any]) -> Floats:
    """Arrow starts a buffer on a cache line, so that no vector straddles two."""
    aligned = np.frombuffer(pa.allocate_buffer(4 * array.size), np.float32).reshape(array.shape)
    aligned[...] = array
    return aligned


@cache
def shipped_weights() -> Weights:
    with np.load(MODEL) as arrays:
        return weights_of(arrays)
