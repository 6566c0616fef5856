"""A small network over a page's tree, which gives each line its chance of being main text.

Every node starts from its own measures and tokens. Then, in each round, boxes sum up the lines
inside them and lines look again at their boxes, neighbours, heading and kin, knowing how the
last round scored the page. training/network.py is the same network in PyTorch.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.compiled import inline, kernel
from crawlsift.algorithms.main_text.dense import (
    EMBEDDING,
    WIDTH,
    add,
    add_embedding,
    add_positive,
    add_product,
    assign,
    raise_to,
)
from crawlsift.algorithms.main_text.features import (
    END,
    FIRST,
    HEADING,
    KIN,
    PARENT,
    Features,
    Floats,
    squash,
)

MAX_BAG_GAIN = 7
"""A bag grows with the root of its size, up to here: a thousand `font` tags say no more."""
STANDINGS, KIN_STANDINGS = 8, 4
"""Numbers that say where a node stands among the last round's scores."""


class Weights(NamedTuple):
    """A layer has a row for each input, and then its bias. Rounds are stacked."""

    rows: NDArray[np.uint16]
    """For each token, its row of `embeddings`. Row 0 is for unknown tokens."""
    embeddings: Floats
    box_start: Floats
    line_start: Floats
    box_round: Floats
    context_round: Floats
    kin_round: Floats
    line_round: Floats
    verdict: Floats
    """One column, before the first round and after each."""


class _Workspace(NamedTuple):
    chances: Floats
    sums: NDArray[np.float64]
    """Running sums over the lines: of words, and of words times their chance."""
    pooled: Floats
    contexts: Floats
    families: Floats
    changes: Floats
    standing: Floats


@inline
def _set_bias(outputs: Floats, layer: Floats) -> None:
    assign(outputs, layer[len(layer) - 1], 1)


@inline
def _start(page: Features, weights: Weights, bags: Floats, sizes: Floats, state: Floats) -> None:
    for token in page.tokens:
        sizes[token.bag] += token.weight
    for bag in range(len(sizes)):
        sizes[bag] = max(np.sqrt(sizes[bag] + 1), (sizes[bag] + 1) / MAX_BAG_GAIN)
    for token in page.tokens:
        # Without a branch on the row, the CPU fetches many rows at once.
        row = weights.rows[token.id]
        scale = token.weight / sizes[token.bag] * np.float32(row > 0)
        add_embedding(bags[token.bag], weights.embeddings[row], scale)
    boxes = len(state) - len(page.lengths)
    for node in range(len(state)):
        layer = weights.box_start if node < boxes else weights.line_start
        own = state[node]
        _set_bias(own, layer)
        row = add_product(own, bags[2 * node], layer, 0)
        row = add_product(own, bags[2 * node + 1], layer, row)
        add_product(own, page.measures[node], layer, row)
        raise_to(own, own, 0)


@inline
def _judge(lines: Floats, verdict: Floats, lengths: Floats, chances: Floats, sums: Any) -> None:
    for line in range(len(lines)):
        logit = verdict[WIDTH]
        for unit in range(WIDTH):
            logit += lines[line, unit] * verdict[unit]
        # Shaped like the logistic function, whose exponential differs between platforms.
        chances[line] = 0.5 + 0.5 * logit / np.sqrt(4 + logit * logit)
        sums[0, line + 1] = sums[0, line] + lengths[line] + 1
        sums[1, line + 1] = sums[1, line] + (lengths[line] + 1) * chances[line]


@inline
def _fit(sums: Any, box: Any) -> float:
    """The F1 to expect from keeping all of one box and nothing else."""
    words, main = sums[0], sums[1]
    inside = main[box[END]] - main[box[FIRST]]
    return float(2 * inside / (words[box[END]] - words[box[FIRST]] + main[-1] + 1))


@inline
def _box_standing(tree: Any, box: int, sums: Any, best_fit: float, out: Floats) -> None:
    words, main = sums[0], sums[1]
    first, end, parent = tree[box, FIRST], tree[box, END], tree[tree[box, PARENT]]
    inside, total, fit = main[end] - main[first], main[-1] + 1, _fit(sums, tree[box])
    out[0], out[1] = inside / total, inside / (words[end] - words[first])
    out[2], out[3] = fit, (fit / best_fit) ** 8
    out[4], out[5] = main[first] / total, (main[-1] - main[end]) / total
    out[6] = inside / (main[parent[END]] - main[parent[FIRST]] + 1)
    out[7] = squash(total, 500)


@inline
def _line_standing(line: int, heading: int, chances: Floats, sums: Any, out: Floats) -> None:
    words, main = sums[0], sums[1]
    out[0] = np.sqrt(main[line] / (main[-1] + 1))
    out[1] = np.sqrt((main[-1] - main[line + 1]) / (main[-1] + 1))
    for at, reach in ((2, 3), (4, 12)):
        first, end = max(line - reach, 0), min(line + 1 + reach, len(chances))
        out[at] = (main[line] - main[first]) / (words[line] - words[first] + 5)
        out[at + 1] = (main[end] - main[line + 1]) / (words[end] - words[line + 1] + 5)
    out[6], out[7] = chances[line], 1 / (1 + line - heading)


@inline
def _pool(page: Features, lines: Floats, pooled: Floats, sizes: Floats) -> None:
    """The mean state of the lines in each box, the longer ones counting for more."""
    boxes = len(pooled)
    pooled[:] = 0
    sizes[:boxes] = 0
    for line in range(len(lines)):
        parent, size = page.tree[boxes + line, PARENT], np.sqrt(page.lengths[line] + 1)
        add(pooled[parent], lines[line], size)
        sizes[parent] += size
    for box in range(boxes - 1, -1, -1):
        if box:
            add(pooled[page.tree[box, PARENT]], pooled[box], 1)
            sizes[page.tree[box, PARENT]] += sizes[box]
        assign(pooled[box], pooled[box], 1 / sizes[box])


@inline
def _update_boxes(tree: Any, layer: Floats, state: Floats, work: _Workspace) -> None:
    pooled, sums, change, standing = work.pooled, work.sums, work.changes[0], work.standing
    boxes = len(pooled)
    best_fit = 1e-9
    for box in range(boxes):
        best_fit = max(best_fit, _fit(sums, tree[box]))
    for box in range(boxes):
        _box_standing(tree, box, sums, best_fit, standing)
        _set_bias(change, layer)
        row = add_product(change, state[box], layer, 0)
        row = add_product(change, pooled[box], layer, row)
        row = add_product(change, state[boxes + tree[box, FIRST]], layer, row)
        add_product(change, standing, layer, row)
        add_positive(state[box], change, 1)


@inline
def _pass_down(tree: Any, layer: Floats, state: Floats, peaks: Floats, contexts: Floats) -> None:
    """What each box tells its own lines: itself, its parent, its ancestors' peaks, the body."""
    for box in range(len(contexts)):
        parent, context = tree[box, PARENT], contexts[box]
        assign(peaks[box], state[box], 1)
        raise_to(peaks[box], peaks[parent], 1)
        _set_bias(context, layer)
        row = add_product(context, state[box], layer, 0)
        row = add_product(context, state[parent], layer, row)
        row = add_product(context, peaks[box], layer, row)
        add_product(context, state[0], layer, row)


@inline
def _ask_kin(page: Features, layer: Floats, lines: Floats, work: _Workspace) -> None:
    """Start each line's change from what its kin have in common."""
    kin, families = page.tree[len(page.tree) - len(lines) :, KIN], work.families
    for line in range(len(lines)):
        family, words = families[kin[line]], page.lengths[line] + 1
        if kin[line] == line:
            family[:] = 0
        add(family, lines[line], np.sqrt(words))
        family[WIDTH] += 1
        family[WIDTH + 1] += words
        family[WIDTH + 2] += words * work.chances[line]
        family[WIDTH + 3] += np.sqrt(words)
    for line in range(len(lines)):
        family, change = families[line], work.changes[line]
        if kin[line] != line:
            assign(change, work.changes[kin[line]], 1)
            continue
        count, words, main = family[WIDTH], family[WIDTH + 1], family[WIDTH + 2]
        assign(family, family, 1 / family[WIDTH + 3])
        family[WIDTH], family[WIDTH + 1] = squash(count, 10), main / words
        family[WIDTH + 2] = np.sqrt(main / (work.sums[1, -1] + 1))
        family[WIDTH + 3] = squash(words / count, 10)
        _set_bias(change, layer)
        add_product(change, family, layer, 0)


@inline
def _update_lines(tree: Any, layer: Floats, lines: Floats, work: _Workspace) -> None:
    changes, contexts, standing = work.changes, work.contexts, work.standing
    for line in range(len(lines)):
        node, change = tree[len(contexts) + line], changes[line]
        _line_standing(line, node[HEADING], work.chances, work.sums, standing)
        add(change, contexts[node[PARENT]], 1)
        add(change, layer[len(layer) - 1], 1)
        row = add_product(change, lines[line], layer, 0)
        row = add_product(change, lines[max(line - 1, 0)], layer, row)
        row = add_product(change, lines[min(line + 1, len(lines) - 1)], layer, row)
        row = add_product(change, lines[node[HEADING]], layer, row)
        add_product(change, standing, layer, row)
    for line in range(len(lines)):
        add_positive(lines[line], changes[line], 1)


@kernel
def score(page: Features, weights: Weights) -> Floats:
    tree, nodes = page.tree, len(page.tree)
    boxes = nodes - len(page.lengths)
    state = np.empty((nodes, WIDTH), np.float32)
    sizes = np.zeros(2 * nodes, np.float32)
    _start(page, weights, np.zeros((2 * nodes, EMBEDDING), np.float32), sizes, state)

    lines = state[boxes:]
    work = _Workspace(
        np.empty(len(lines), np.float32),
        np.zeros((2, len(lines) + 1)),
        np.empty((boxes, WIDTH), np.float32),
        np.empty((boxes, WIDTH), np.float32),
        np.empty((len(lines), WIDTH + KIN_STANDINGS), np.float32),
        np.empty((len(lines), WIDTH), np.float32),
        np.empty(STANDINGS, np.float32),
    )
    for turn in range(len(weights.verdict)):
        _judge(lines, weights.verdict[turn], page.lengths, work.chances, work.sums)
        if turn < len(weights.line_round):
            _pool(page, lines, work.pooled, sizes)
            _update_boxes(tree, weights.box_round[turn], state, work)
            _pass_down(tree, weights.context_round[turn], state, work.pooled, work.contexts)
            _ask_kin(page, weights.kin_round[turn], lines, work)
            _update_lines(tree, weights.line_round[turn], lines, work)
    return work.chances
