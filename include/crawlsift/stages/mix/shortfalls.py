"""Which of a mix's targets cannot be met, and why, in figures."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from crawlsift.algorithms.quotas import Amounts, fit
from crawlsift.errors import CrawlsiftError
from crawlsift.stages.mix.strata import Targets, synthetic_aim

_MOST_REASONS = 12
_HALVINGS = 10


def require_supply(targets: Targets, most: Amounts) -> None:
    """From an upper bound on each stratum's tokens."""
    capacity = most * targets.mix.max_copies
    if reasons := list(_scarce(targets, most, capacity, "at most ")):
        advice = "Lower tokens or those weights, raise max_copies, or add sources."
        if targets.mix.tokenizer:
            advice += " Nothing is counted yet: this takes a byte for a token, and 4 are usual."
        raise _refusal(reasons, advice)


def within_cap(targets: Targets, prior: Amounts, capacity: Amounts) -> Targets:
    """The cap on synthetic text is one more target, if the others would go over it."""
    if not targets.mix.synthetic_cap:
        return targets
    share = targets.synthetic_share(fit(prior, capacity, targets.members, targets.tokens))
    return targets.capped() if share > synthetic_aim(targets.mix) else targets


def quotas(targets: Targets, prior: Amounts, supply: Amounts, capacity: Amounts) -> Amounts:
    """Each stratum's tokens. It holds `supply`, and copies and caps let it give `capacity`."""
    amounts = fit(prior, capacity, targets.members, targets.tokens)
    if targets.errors(amounts).max() <= targets.mix.tolerance:
        return amounts
    reasons = (
        list(_scarce(targets, supply, capacity))
        or list(_entangled(targets, capacity))
        or [f"{each}, given the other targets" for each in _misses(targets, amounts)]
    )
    if (capacity < supply * targets.mix.max_copies).any():
        advice = "Raise site_cap or max_copies, change the weights, or add sources."
    elif budget := _largest_budget(targets, prior, capacity):
        advice = (
            f"These weights can be met with about {budget:,} tokens. "
            "For more, change them, raise max_copies, or add sources."
        )
    else:
        advice = "No budget meets these weights: change them, or add sources."
    advice += " The shares by origin are those of synthetic_cap." * targets.at_cap
    raise _refusal(reasons, advice)


def require_landing(targets: Targets, amounts: Amounts, rows: int) -> None:
    """The quotas could be met, so what is missed now is missed by whole documents."""
    if (error := targets.errors(amounts).max()) > targets.mix.tolerance:
        advice = f"The budget holds only about {rows:,} documents, too few to come closer. "
        advice += "Raise tokens"
        if error <= 0.99:
            advice += f", or accept this with tolerance={math.ceil(100 * error)}%"
        raise _refusal(_misses(targets, amounts), f"{advice}.")


def _scarce(targets: Targets, supply: Amounts, capacity: Amounts, about: str = "") -> Iterator[str]:
    mix, held, most = targets.mix, targets.totals(supply), targets.totals(capacity)
    for place in np.flatnonzero(most < targets.tokens * (1 - mix.tolerance)).tolist():
        reason = f"{_need(targets, place)}, but the sources hold {about}{held[place]:,.0f}"
        if held[place] and mix.max_copies > 1:
            reason += f", or {held[place] * mix.max_copies:,.0f} in {mix.max_copies} copies"
        if mix.site_cap and most[place] < held[place] * mix.max_copies:
            reason += f", of which a site_cap of {_percent(mix.site_cap)} leaves {most[place]:,.0f}"
        yield reason


def _entangled(targets: Targets, capacity: Amounts) -> Iterator[str]:
    """Categories that lie mostly inside another, whose own target is too small to hold them."""
    everything = targets.totals(capacity)
    for other in range(1, len(targets.names)):
        outside = everything - targets.totals(capacity * (targets.members == other).any(axis=0))
        most = outside + targets.tokens[other]
        is_short = most < targets.tokens * (1 - targets.mix.tolerance)
        for place in (1 + np.flatnonzero(is_short[1:])).tolist():
            yield (
                f"{_need(targets, place)}, but only {outside[place]:,.0f} can come from "
                f"outside {_title(targets, other)}, which is held to {targets.tokens[other]:,.0f}"
            )


def _misses(targets: Targets, amounts: Amounts) -> Iterator[str]:
    results = targets.results(amounts)
    for place in np.flatnonzero(targets.errors(amounts) > targets.mix.tolerance).tolist():
        found = _percent(results[place]) if place else f"{amounts.sum():,.0f}"
        yield f"{_need(targets, place)}, and comes to {found}"


def _largest_budget(targets: Targets, prior: Amounts, capacity: Amounts) -> int:
    """Rounded down to three figures; 0 if there is none to speak of."""

    def is_met(budget: float) -> bool:
        trial = Targets(targets.mix, targets.strata, budget, targets.at_cap)
        errors = trial.errors(fit(prior, capacity, trial.members, trial.tokens))
        return bool(errors.max() <= targets.mix.tolerance / 10)

    low, high = 0.0, (targets.totals(capacity) / targets.shares).min()
    if high and is_met(high):
        low = high
    for _ in range(_HALVINGS * int(low < high)):
        middle = (low + high) / 2
        low, high = (middle, high) if is_met(middle) else (low, middle)
    step = 10 ** max(len(str(int(low))) - 3, 0)
    return int(low // step * step)


def _need(targets: Targets, place: int) -> str:
    if not place:
        return f"the budget is {targets.budget:,.0f} tokens"
    share, tokens = _percent(targets.shares[place]), targets.tokens[place]
    return f"{_title(targets, place)} needs {share}, or {tokens:,.0f} tokens"


def _title(targets: Targets, place: int) -> str:
    return ".".join(targets.names[place])


def _percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def _refusal(reasons: Iterable[str], advice: str) -> CrawlsiftError:
    lines = [f"  {reason}." for reason in reasons][:_MOST_REASONS]
    return CrawlsiftError("\n".join(["The mix cannot meet its targets:", *lines, advice]))
