"""The network of crawlsift.algorithms.main_text.network, in a form that has gradients."""

from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from crawlsift.algorithms.main_text.dense import EMBEDDING, WIDTH
from crawlsift.algorithms.main_text.features import MEASURES
from crawlsift.algorithms.main_text.network import KIN_STANDINGS, STANDINGS
from training.batches import Arrays, Batch


class _SumBags(torch.autograd.Function):
    """Several times faster on a CPU than PyTorch's own gradient of `embedding_bag`."""

    @staticmethod
    def forward(context: Any, embeddings: Tensor, bags: csr_array) -> Tensor:
        context.bags = bags
        return torch.from_numpy(bags @ embeddings.detach().numpy())

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return torch.from_numpy(context.bags.T @ gradient.numpy()), None


def _take(values: Tensor, index: Tensor) -> Tensor:
    return values.index_select(0, index)


def sum_by(index: Tensor, values: Tensor, count: int) -> Tensor:
    return values.new_zeros(count, *values.shape[1:]).index_add(0, index, values)


def _squash(count: Tensor, typical: float) -> Tensor:
    return 1 / (1 + (typical / count).sqrt())


def chance_of(logit: Tensor) -> Tensor:
    return 0.5 + 0.5 * logit / (4 + logit * logit).sqrt()


def _standings(batch: Batch, chances: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Of boxes, lines and kin."""
    lengths, chances = batch.lengths.double() + 1, chances.double()
    words, main = (nn.functional.pad(x.cumsum(0), (1, 0)) for x in (lengths, lengths * chances))
    line, root = torch.arange(len(lengths)), batch.box_root[batch.line_parent]
    top, bottom = batch.box_first[root], batch.box_end[root]
    total = main[bottom] - main[top] + 1

    of_lines = [
        ((main[line] - main[top]) / total).sqrt(),
        ((main[bottom] - main[1:]) / total).sqrt(),
    ]
    for reach in (3, 12):
        for a, b in (
            (top.maximum(line - reach), line),
            (line + 1, bottom.minimum(line + 1 + reach)),
        ):
            of_lines.append((main[b] - main[a]) / (words[b] - words[a] + 5))
    of_lines += [chances, 1 / (1 + line - batch.line_heading)]

    own = torch.stack([torch.ones_like(lengths), lengths, lengths * chances], 1)
    count, kin_words, kin_main = sum_by(batch.line_kin, own, len(own))[batch.line_kin].T
    of_kin = [
        _squash(count, 10),
        kin_main / kin_words,
        (kin_main / total).sqrt(),
        _squash(kin_words / count, 10),
    ]

    first, end = batch.box_first, batch.box_end
    inside, size, total = main[end] - main[first], words[end] - words[first], total[first]
    fit = 2 * inside / (size + total)
    best_fit = torch.zeros_like(fit).scatter_reduce(0, batch.box_root, fit, "amax")[batch.box_root]
    of_boxes = [
        inside / total,
        inside / size,
        fit,
        (fit / best_fit) ** 8,
        (main[first] - main[top[first]]) / total,
        (main[bottom[first]] - main[end]) / total,
        inside / (inside[batch.box_parent] + 1),
        _squash(total, 500),
    ]
    boxes, lines, kin = (torch.stack(x, 1).float() for x in (of_boxes, of_lines, of_kin))
    return boxes, lines, kin


class _Round(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.box = nn.Linear(3 * WIDTH + STANDINGS, WIDTH)
        self.context = nn.Linear(4 * WIDTH, WIDTH)
        self.kin = nn.Linear(WIDTH + KIN_STANDINGS, WIDTH)
        self.line = nn.Linear(4 * WIDTH + STANDINGS, WIDTH)

    def forward(
        self, batch: Batch, boxes: Tensor, lines: Tensor, chances: Tensor
    ) -> tuple[Tensor, Tensor]:
        box_standing, line_standing, kin_standing = _standings(batch, chances)
        sizes = (batch.lengths[:, None] + 1).sqrt()
        weighted = torch.cat([lines * sizes, sizes], 1)
        pooled = sum_by(batch.around_line, _take(weighted, batch.inner_line), len(boxes))
        seen = [boxes, pooled[:, :-1] / pooled[:, -1:], _take(lines, batch.box_first), box_standing]
        boxes = boxes + self.box(torch.cat(seen, 1)).relu()

        inner = batch.inner_box[:, None].expand(-1, WIDTH)
        peaks = torch.zeros_like(boxes).scatter_reduce(
            0, inner, _take(boxes, batch.around_box), "amax"
        )
        seen = [boxes, _take(boxes, batch.box_parent), peaks, _take(boxes, batch.box_root)]
        change = _take(self.context(torch.cat(seen, 1)), batch.line_parent)

        kin = _take(sum_by(batch.line_kin, weighted, len(lines)), batch.line_kin)
        change = change + self.kin(torch.cat([kin[:, :-1] / kin[:, -1:], kin_standing], 1))

        line, root = torch.arange(len(lines)), batch.box_root[batch.line_parent]
        before = batch.box_first[root].maximum(line - 1)
        after = (batch.box_end[root] - 1).minimum(line + 1)
        seen = [lines, *(_take(lines, x) for x in (before, after, batch.line_heading))]
        return boxes, lines + (change + self.line(torch.cat([*seen, line_standing], 1))).relu()


class Network(nn.Module):
    def __init__(self, rows: int, rounds: int) -> None:
        super().__init__()
        self.embeddings = nn.Parameter(0.02 * torch.randn(rows, EMBEDDING))
        self.box_start = nn.Linear(2 * EMBEDDING + MEASURES, WIDTH)
        self.line_start = nn.Linear(2 * EMBEDDING + MEASURES, WIDTH)
        self.rounds = nn.ModuleList(_Round() for _ in range(rounds))
        self.verdicts = nn.ModuleList(nn.Linear(WIDTH, 1) for _ in range(rounds + 1))

    def forward(self, batch: Batch) -> list[Tensor]:
        """Each line's logit, before the first round and after each."""
        count = 2 * (len(batch.box_node) + len(batch.line_node))
        starts = np.searchsorted(batch.token_bag.numpy(), np.arange(count + 1))
        bags = csr_array(
            (batch.token_weight.numpy(), batch.token_row.numpy(), starts),
            shape=(count, len(self.embeddings)),
        )
        nodes = _SumBags.apply(self.embeddings, bags)  # type: ignore[no-untyped-call]
        nodes = nodes.view(-1, 2 * EMBEDDING)
        boxes = torch.cat([_take(nodes, batch.box_node), batch.box_measures], 1)
        lines = torch.cat([_take(nodes, batch.line_node), batch.line_measures], 1)
        boxes, lines = self.box_start(boxes).relu(), self.line_start(lines).relu()
        logits = [self.verdicts[0](lines)[:, 0]]
        for one_round, verdict in zip(self.rounds, self.verdicts[1:], strict=True):
            boxes, lines = one_round(batch, boxes, lines, chance_of(logits[-1].detach()))
            logits.append(verdict(lines)[:, 0])
        return logits

    def arrays(self) -> Arrays:
        """In the form that `weights_of` reads, but for the vocabulary."""

        def matrix(layer: Any) -> Any:
            return torch.cat([layer.weight.T, layer.bias[None]]).detach().numpy()

        return {
            "embeddings": self.embeddings.detach().numpy(),
            "box_start": matrix(self.box_start),
            "line_start": matrix(self.line_start),
            "verdict": np.stack([matrix(layer)[:, 0] for layer in self.verdicts]),
        } | {
            f"{name}_round": np.stack([matrix(getattr(one, name)) for one in self.rounds])
            for name in ("box", "context", "kin", "line")
        }
