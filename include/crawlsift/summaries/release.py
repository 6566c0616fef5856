"""A release that has been published."""

from collections.abc import Iterator

from tabulate import tabulate

from crawlsift.releases.lineage import Lineage, synthetic_share
from crawlsift.releases.manifest import REPORT, Mixture, ReleaseManifest
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.releases.release import TRAIN, Release, versions_of
from crawlsift.report.totals import totals
from crawlsift.summaries.escaping import tame

_MOST_FILES_NAMED = 5


def published(release: Release) -> str:
    return "\n".join([described(release, "Published "), *_replaced(release)])


def described(release: Release, verb: str = "") -> str:
    manifest = release.manifest
    cut_off = [tame(file.address) for file in manifest.inputs if file.cut_off]
    notes = [f"Cut off, and read as far as it goes: {file}" for file in cut_off[:_MOST_FILES_NAMED]]
    if unnamed := cut_off[_MOST_FILES_NAMED:]:
        notes.append(f"The manifest names {len(unnamed):,} more cut-off files.")
    lines = [
        _funnel(manifest),
        "",
        *(_mixture(manifest.mix, manifest) if manifest.mix else ()),
        *(_synthesis(lineage, release) if (lineage := Lineage.of(manifest)) else ()),
        *notes,
        f"{verb}{release}",
        f"Release:    {release.location}",
        f"Validation: {release.location}/{REPORT}",
    ]
    return "\n".join(lines)


def _replaced(release: Release) -> Iterator[str]:
    """For those who expect a run on other inputs to add to a release."""
    if release.version.is_stream or release.profile.is_derived:
        return
    versions = versions_of(release.store, release.name)
    earlier = [each for each in versions if each.version.number < release.version.number]
    if earlier and (own := totals(earlier[-1])) and own.pages != release.profile.pages:
        yield (
            f"It replaces version {earlier[-1].version.number}, of {own.documents:,} documents "
            "from other inputs, which `crawlsift gc` would remove. To keep both, run each under a "
            "name of its own."
        )


def _mixture(mix: Mixture, manifest: ReleaseManifest) -> Iterator[str]:
    rows = [
        (f"{each.axis}.{each.name}", each.target, each.result, each.tokens, each.available)
        for each in mix.shares
    ]
    if rows:
        heading = ("Share", "Target", "Result", "Tokens", "Available")
        yield from (tabulate(rows, heading, intfmt=",", floatfmt=".2%"), "")
    counter = mix.tokenizer or f"an estimate, {BYTES_PER_TOKEN} bytes each"
    yield f"Drew {mix.tokens:,} tokens for a budget of {mix.budget:,}, counted by {counter}."
    if (share := synthetic_share(manifest)) is not None:
        yield f"Of these, {share:.2%} are synthetic."
    for name, split in mix.splits.items():
        after = " after augmentation" * (name == TRAIN and split.tokens != mix.tokens)
        noun = "row" if split.rows == 1 else "rows"
        yield f"  {name}: {split.rows:,} {noun}, {split.tokens:,} tokens{after}"
    if taken_down := sum(split.rows for split in mix.splits.values()) - manifest.documents:
        yield f"Takedowns have since removed {taken_down:,} of these rows."
    yield ""


def _synthesis(lineage: Lineage, release: Release) -> Iterator[str]:
    manifest = release.manifest
    spent = manifest.stages[0].tallies
    yield (
        f"Synthetic: {lineage.documents:,} documents of {lineage.source}, in {manifest.pages:,} "
        f"pieces, rewritten by {tame(lineage.model)} in the style {lineage.style}."
    )
    if spent.get("answer_tokens"):
        yield (
            f"The server counted {spent['prompt_tokens']:,} tokens of prompts and "
            f"{spent['answer_tokens']:,} of answers, in this run and earlier ones."
        )
    yield f"Answers: {release.store.locate(lineage.answers)} (as they came, and so not masked)"
    yield ""


def _funnel(manifest: ReleaseManifest) -> str:
    repeats = manifest.mix.repeats if manifest.mix else 0
    rows: list[tuple[str, str, int | None, int | None]]
    rows = [("read", "", None, manifest.pages - repeats)]
    rows += [("repeat", f"{repeats:,} copies added", None, manifest.pages)] * bool(repeats)
    for counts in manifest.stages:
        rows.append((counts.stage, "", counts.received - counts.kept, counts.kept))
        rows += [("", tame(reason), pages, None) for reason, pages in counts.rejected.items()]
    return tabulate(rows, ("Stage", "Reason", "Rejected", "Left"), intfmt=",")
