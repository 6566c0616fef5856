"""How many tokens each stratum gives, so that several sets of shares hold at once.

A stratum belongs to one category on each axis. `members` has a row for each axis, giving each
stratum's category, and `targets` has the tokens wanted of each category.
"""

import numpy as np
from numpy.typing import NDArray

from crawlsift.algorithms.arrays import Numbers

Amounts = NDArray[np.float64]

_MOST_SWEEPS = 2_000
_SETTLED = 1e-10
_EXTREME = 1e100

# Errors are whole numbers of this part of a target, so that every machine's sums agree.
_UNIT = 1 << 20
_NEAR_ENOUGH = _UNIT // 2_000
_MOST_FLIPS = 2_000
_PAIRED = 128


def category_totals(amounts: NDArray[np.number], members: Numbers, categories: int) -> Amounts:
    every = np.tile(amounts, len(members)).astype(float)
    return np.bincount(members.ravel(), every, categories).astype(float)


def fit(prior: Amounts, capacity: Amounts, members: Numbers, targets: Amounts) -> Amounts:
    """Iterative proportional fitting (Deming and Stephan, 1940), within each stratum's capacity.

    If any amounts meet the targets, these do, and are the nearest to the prior's proportions.
    """
    wanted: Amounts = prior.astype(float)
    for _ in range(_MOST_SWEEPS):
        before = wanted
        for axis in members:
            totals = np.bincount(axis, np.minimum(wanted, capacity)).clip(1 / _EXTREME)
            wanted = (wanted * targets[axis] / totals[axis]).clip(1 / _EXTREME, _EXTREME)
        if (abs(wanted - before) <= _SETTLED * before).all():
            break
    return np.minimum(wanted, capacity)


def mending_flips(changes: Amounts, members: Numbers, errors: Amounts, targets: Amounts) -> Numbers:
    """Which of some changes, each to one stratum's amount, bring the errors nearest to nothing.

    A greedy search on the squares of the relative errors: by one change, or failing that by two.
    """
    effects = np.zeros((len(changes), len(targets)))
    effects[np.arange(len(changes)), members] = changes
    effects, errors = (np.rint(_UNIT * (each / targets).clip(-8, 8)) for each in (effects, errors))
    sizes, flipped = (effects**2).sum(axis=1), np.zeros(len(changes), bool)
    for _ in range(_MOST_FLIPS * bool(len(changes))):
        if abs(errors).max() <= _NEAR_ENOUGH:
            break
        costs = sizes + 2 * effects @ errors
        best = [costs.argmin()]
        if costs.min() >= 0:
            firsts = np.argsort(costs, kind="stable")[:_PAIRED]
            pairs = costs[firsts, None] + costs + 2 * effects[firsts] @ effects.T
            pairs[np.arange(len(firsts)), firsts] = 0
            if pairs.min() >= 0:
                break
            first, second = divmod(pairs.argmin(), len(changes))
            best = [firsts[first], second]
        errors += effects[best].sum(axis=0)
        effects[best] *= -1
        flipped[best] ^= True
    return np.flatnonzero(flipped)
