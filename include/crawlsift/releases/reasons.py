"""The ledger's reasons for duplicates, which name the survivor's release if it is another."""

_ELSEWHERE = "_duplicate:"


def duplicate_reason(kind: str, release: str | None) -> str:
    return f"{kind}{_ELSEWHERE}{release}" if release else f"{kind}_duplicate"


def survivor_release(reason: str) -> str | None:
    return reason.partition(_ELSEWHERE)[2] or None


def folded(reason: str) -> str:
    """After years of crawls, a reason for each earlier one would crowd out all others."""
    kind, is_elsewhere, _ = reason.partition(_ELSEWHERE)
    return duplicate_reason(kind, "*") if is_elsewhere else reason
