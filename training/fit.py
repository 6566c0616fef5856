"""Fitting the network to examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from crawlsift.algorithms.main_text.tokens import TOKEN_IDS
from training.batches import Arrays, Batch, arrays_of, batch_of, forget_tokens
from training.examples import Example
from training.network import Network, sum_by

ROUNDS = 2
EPOCHS = 16
BATCH_PAGES = 8
LEARNING_RATE = 0.01
MIN_SITES = 60
"""A token on fewer sites would teach the model those sites."""
ALTERED_SHARE = 0.2
"""How many of the altered pages each epoch sees."""

# How much a page of each kind counts: in the loss on lines, and in the loss on its F1.
_WEIGHTS = {
    "wcxb": (1, 1),
    "magic": (2, 2),
    "articles": (2, 2),
    "snippets": (0.5, 0),
    "random": (0.5, 0),
    "gbk": (0.5, 0),
    "short": (1, 1),
    "bare": (1, 1),
    "empty": (0.15, 0),
}


def _count_sites(examples: Iterable[Example]) -> NDArray[np.int64]:
    by_site = defaultdict(list)
    for example in examples:
        by_site[example.page.site].append(example.features.tokens["id"])
    tokens = [np.unique(np.concatenate(ids)) for ids in by_site.values()]
    return np.bincount(np.concatenate(tokens), minlength=TOKEN_IDS)


def _loss(logits: list[Tensor], batch: Batch, kinds: Sequence[str]) -> Tensor:
    def by_page(values: Tensor) -> Tensor:
        return sum_by(batch.line_page, values, len(kinds))

    on_lines, on_f1 = torch.tensor([_WEIGHTS[kind] for kind in kinds], dtype=torch.float32).T
    # As in F1, a line counts by its share of its own page's main text.
    size = (batch.sizes + 0.5) ** 0.9
    scale = on_lines / (by_page(size * (batch.labels + 0.1)) + 10)
    weight = size * batch.trust * scale[batch.line_page] + batch.snippets / 6
    *early, last = (
        binary_cross_entropy_with_logits(logit, batch.labels, weight, reduction="sum")
        for logit in logits
    )
    kept = logits[-1].sigmoid() * batch.sizes
    f1 = (2 * by_page(kept * batch.labels) + 1) / (by_page(kept + batch.labels * batch.sizes) + 1)
    loss: Tensor = 0.2 * sum(early) + last + on_f1 @ (1 - f1)
    return loss / len(kinds)


def fit(examples: Sequence[Example], seed: int = 0) -> Arrays:
    """The arrays of a model file."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)

    sites = _count_sites(examples)
    vocabulary = np.flatnonzero(sites >= MIN_SITES)
    rows = np.zeros(TOKEN_IDS, np.uint16)
    rows[vocabulary] = np.arange(1, len(vocabulary) + 1)
    # The fewer sites use a token, the less the model may count on it.
    keep = np.append(1, 1 - 0.6 * np.sqrt(np.minimum(1, 100 / sites[vocabulary])))
    keep = keep.astype(np.float32)
    pages = [arrays_of(example, rows) for example in examples]
    is_altered = np.array([example.kind != example.page.source for example in examples])
    real, altered = np.flatnonzero(~is_altered), np.flatnonzero(is_altered)
    plan = []
    for _ in range(EPOCHS):
        epoch = np.append(real, random.permutation(altered)[: int(ALTERED_SHARE * len(altered))])
        plan += np.array_split(random.permutation(epoch), len(epoch) // BATCH_PAGES)

    network = Network(len(keep), ROUNDS)
    embeddings, *layers = network.parameters()
    optimiser = torch.optim.AdamW(
        [{"params": [embeddings], "weight_decay": 0.3}, {"params": layers, "weight_decay": 0.1}],
        betas=(0.9, 0.99),
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        LEARNING_RATE,
        len(plan),
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for chosen in plan:
        batch = batch_of([forget_tokens(pages[index], keep, random) for index in chosen])
        optimiser.zero_grad()
        kinds = [examples[index].kind for index in chosen]
        torch.autograd.backward(_loss(network(batch), batch, kinds))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        schedule.step()
    halves = {name: array.astype(np.float16) for name, array in network.arrays().items()}
    return halves | {"vocabulary": vocabulary.astype(np.uint32)}
