"""Several pages as one forest, in the tensors that the network reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from crawlsift.algorithms.main_text.features import END, FIRST, HEADING, KIN, PARENT
from crawlsift.algorithms.main_text.network import MAX_BAG_GAIN
from training.examples import Example

Arrays = dict[str, NDArray[Any]]


@dataclass
class Batch:
    """Boxes and lines are numbered apart, each across the whole batch."""

    # For each box.
    box_measures: Tensor
    box_node: Tensor
    box_parent: Tensor
    box_root: Tensor
    box_first: Tensor
    box_end: Tensor
    # For each line.
    line_measures: Tensor
    line_node: Tensor
    line_parent: Tensor
    line_page: Tensor
    line_heading: Tensor
    line_kin: Tensor
    lengths: Tensor
    sizes: Tensor
    labels: Tensor
    trust: Tensor
    snippets: Tensor
    # Pairs of a box or line, and a box that it is in. A box is in itself.
    inner_box: Tensor
    around_box: Tensor
    inner_line: Tensor
    around_line: Tensor
    # For each known token, in order of bag.
    token_row: Tensor
    token_bag: Tensor
    token_weight: Tensor


# The fields that are indices, by what they count.
_INDICES = {
    "boxes": ("box_parent", "box_root", "line_parent", "inner_box", "around_box", "around_line"),
    "lines": ("box_first", "box_end", "line_heading", "line_kin", "inner_line"),
    "nodes": ("box_node", "line_node"),
    "bags": ("token_bag",),
    "pages": ("line_page",),
}


def arrays_of(example: Example, rows: NDArray[np.uint16]) -> Arrays:
    tree, measures, tokens, lengths = example.features
    count = len(tree) - len(lengths)
    boxes, lines = tree[:count].astype(np.int64), tree[count:].astype(np.int64)
    around = [[0]]
    for box, parent in enumerate(boxes[1:, PARENT], 1):
        around.append([box, *around[parent]])
    around_lines = [around[parent] for parent in lines[:, PARENT]]
    bag_sizes = np.bincount(tokens["bag"], tokens["weight"]) + 1
    bag_sizes = np.maximum(np.sqrt(bag_sizes), bag_sizes / MAX_BAG_GAIN)
    known = tokens[rows[tokens["id"]] > 0]
    known = known[np.argsort(known["bag"], kind="stable")]
    return {
        "box_measures": measures[:count],
        "box_node": np.arange(count),
        "box_parent": boxes[:, PARENT],
        "box_root": np.zeros(count, np.int64),
        "box_first": boxes[:, FIRST],
        "box_end": boxes[:, END],
        "line_measures": measures[count:],
        "line_node": np.arange(count, len(tree)),
        "line_parent": lines[:, PARENT],
        "line_page": np.zeros(len(lines), np.int64),
        "line_heading": lines[:, HEADING],
        "line_kin": lines[:, KIN],
        "lengths": lengths,
        "sizes": np.float32(example.sizes),
        "labels": np.float32(example.labels),
        "trust": np.float32(example.trust),
        "snippets": np.float32(example.snippets),
        "inner_box": np.repeat(np.arange(count), list(map(len, around))),
        "around_box": np.concatenate(around),
        "inner_line": np.repeat(np.arange(len(lines)), list(map(len, around_lines))),
        "around_line": np.concatenate(around_lines),
        "token_row": rows[known["id"]].astype(np.int32),
        "token_bag": known["bag"].astype(np.int32),
        "token_weight": np.float32(known["weight"] / bag_sizes[known["bag"]]),
    }


def forget_tokens(page: Arrays, keep: NDArray[np.float32], random: np.random.Generator) -> Arrays:
    """Drop some tokens wherever they are on the page, as if another site had other names."""
    kept = np.flatnonzero((random.random(len(keep), np.float32) < keep)[page["token_row"]])
    rows = page["token_row"][kept]
    return page | {
        "token_row": rows,
        "token_bag": page["token_bag"][kept],
        "token_weight": page["token_weight"][kept] / keep[rows],
    }


def batch_of(pages: Sequence[Arrays]) -> Batch:
    boxes = np.cumsum([0, *(len(page["box_node"]) for page in pages)])
    lines = np.cumsum([0, *(len(page["line_node"]) for page in pages)])
    starts = {
        "boxes": boxes,
        "lines": lines,
        "nodes": boxes + lines,
        "bags": 2 * (boxes + lines),
        "pages": np.arange(len(pages)),
    }
    fields = {name: [page[name] for page in pages] for name in pages[0]}
    for counted, names in _INDICES.items():
        for name in names:
            fields[name] = list(map(np.add, fields[name], starts[counted].tolist()))
    return Batch(**{name: torch.from_numpy(np.concatenate(x)) for name, x in fields.items()})
