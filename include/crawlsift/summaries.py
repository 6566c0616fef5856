"""Results as plain text, for terminals and task logs. Addresses are never wrapped or cut."""

import shlex
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
from rich.filesize import decimal
from tabulate import tabulate

from crawlsift.classifiers.report import Classifier
from crawlsift.documents import source_ids
from crawlsift.exports.records import list_exports
from crawlsift.releases.lineage import Lineage, synthetic_share
from crawlsift.releases.manifest import REPORT, Mixture, ReleaseManifest
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.releases.release import TRAIN, Release
from crawlsift.releases.staleness import Staleness

if TYPE_CHECKING:
    from crawlsift.jobs.garbage import Garbage
    from crawlsift.releases.explanation import Fate
    from crawlsift.stages.synthesize.ask import Estimate

_MOST_FILES_NAMED = 5


def published(release: Release) -> str:
    manifest = release.manifest
    cut_off = [file.address for file in manifest.inputs if file.cut_off]
    notes = [f"Cut off, and read as far as it goes: {file}" for file in cut_off[:_MOST_FILES_NAMED]]
    if unnamed := cut_off[_MOST_FILES_NAMED:]:
        notes.append(f"The manifest names {len(unnamed):,} more cut-off files.")
    lines = [
        _funnel(manifest),
        "",
        *(_mixture(manifest.mix, manifest) if manifest.mix else ()),
        *(_synthesis(lineage, release) if (lineage := Lineage.of(manifest)) else ()),
        *notes,
        f"Published {release.name}, version {release.version.number}",
        f"Release: {release.location}",
        f"Report:  {release.location}/{REPORT}",
    ]
    return "\n".join(lines)


def listing(releases: Sequence[Release]) -> str:
    """A store's versions, its exports, and which mixes and exports are stale."""
    if not releases:
        return "No releases."
    current = {release.name: release for release in releases}
    rows = [
        (
            release.name,
            release.version.number,
            f"{release.version.published:%Y-%m-%d %H:%M}",
            release.profile.documents,
            release.profile.pages - release.profile.documents,
            release.location,
        )
        for release in releases
        if not release.version.is_stream or release is current[release.name]
    ]
    heading = ("Name", "Version", "Published (UTC)", "Documents", "Rejected", "Location")
    sections = [tabulate(rows, heading, intfmt=",", disable_numparse=[0])]
    if exports := list_exports(releases[0].store.address):
        made = [
            (each.destination, each.file_format, each.source.name, each.source.version, each.tokens)
            for each in exports
        ]
        columns = ("Export", "Format", "Of", "Version", "Tokens")
        sections.append(tabulate(made, columns, intfmt=",", disable_numparse=[0, 2]))
    staleness = Staleness(releases)
    stale = [
        (f"{'mix' if current[name].manifest.mix else 'synthesis'} {name}", reason)
        for name, reason in staleness.releases().items()
    ]
    stale += [
        (f"export {e.destination}", r) for e in exports if (r := staleness.of([e.source.folder]))
    ]
    if stale:
        advice = "Run each again to rebuild it, mixes before their exports."
        sections.append(f"{tabulate(stale, ('Stale', 'Because'))}\n{advice}")
    return "\n\n".join(sections)


def estimated(estimate: "Estimate") -> str:
    rows = [
        ("Documents", estimate.documents),
        ("Pieces", estimate.pieces),
        ("Answers in the store", estimate.stored),
        ("Tokens that those took", estimate.stored_tokens),
        ("Requests to send", estimate.requests),
        ("Tokens of their prompts, about", estimate.prompt_tokens),
        ("Tokens of their answers, about", estimate.answer_tokens),
        ("Tokens of their answers, at most", estimate.most_answer_tokens),
        ("A budget for it all, about", estimate.budget),
    ]
    basis = f"A token is taken as {BYTES_PER_TOKEN} bytes, and an answer as long as its piece."
    return f"{tabulate(rows, intfmt=',', tablefmt='plain')}\n\nNothing was sent. {basis}"


def trained(classifier: Classifier) -> str:
    report = classifier.report
    rows = [
        (name, own.training_passages, own.held_out_passages, own.precision, own.recall)
        for name, own in (*report.languages.items(), ("overall", report.overall))
    ]
    heading = ("Language", "Passages trained on", "Held out", "Precision", "Recall")
    left_out = f"Too little text on one side, so not scored: {', '.join(report.left_out)}"
    lines = [
        tabulate(rows, heading, intfmt=",", floatfmt=".3f", disable_numparse=[0]),
        "",
        *([left_out] if report.left_out else []),
        f"Model:  {classifier.address}",
        f"Report: {classifier.report_address}",
        f"To use: --set {shlex.quote(f'filter.quality.model={classifier.address}')}",
    ]
    return "\n".join(lines)


def fate(own: "Fate") -> str:
    """Crawled text is shown as Python would, so that it cannot drive the terminal."""
    facts = {
        "URL": own.url,
        "Id": own.id,
        "Record": own.file_path and f"{own.file_path}, offset {own.offset}",
        "Measured": None if own.value is None else f"{own.value:,.6g}",
        "Limit": None if own.limit is None else f"{own.limit:,.6g}",
        "Duplicate of": own.duplicate_of,
        "Survivor": own.survivor
        and f"{own.survivor.url or own.survivor.id}, {_verdict(own.survivor)}",
        "Synthetic": own.synthetic and f"written by {own.model}, prompt {own.prompt_digest}",
        "Rewrite of": source_ids(pa.array([own.id]))[0].as_py(),
        "Drawn from": own.source,
        "Ends in": own.spliced_url or own.spliced_id,
        "Language": own.language,
        "Duplicates": own.duplicate_count and f"{own.duplicate_count:,} removed in its favour",
        "Text": own.characters and f"{own.characters:,} characters: {own.opening}",
    }
    lines = [f"  {label + ':':<14}{_tame(str(fact))}" for label, fact in facts.items() if fact]
    return "\n".join([_tame(_verdict(own)[0].upper() + _verdict(own)[1:]), *lines])


def taken_down(amended: Sequence[Release]) -> str:
    lines = [
        f"Published {release.name}, version {release.version.number}: "
        f"{release.profile.documents:,} documents are left."
        for release in amended
    ]
    advice = (
        "Later runs in this store will leave the pages out. Their text stays in earlier versions "
        "and in work files until `crawlsift gc` removes those, and in exports until they are made "
        "again: `crawlsift list` shows which are stale."
    )
    return "\n".join([*(lines or ["No current release holds such a page."]), advice])


def garbage(found: "Garbage", *, removed: bool) -> str:
    rows = [(title, files, decimal(found.sizes[title])) for title, files in found.files.items()]
    total = ("in all", found.files.total(), decimal(found.sizes.total()))
    heading = ("Removed" if removed else "Not needed", "Files", "Size")
    table = tabulate(
        [*sorted(rows), total], heading, intfmt=",", colalign=("left", "right", "right")
    )
    lines = [table if rows else "There is nothing to remove."]
    lines += [
        f"Kept for a run in progress, last seen {run.last_seen:%Y-%m-%d %H:%M} UTC: {run.run}"
        for run in found.runs
    ]
    if found.runs:
        lines.append("If no run is in progress, --idle-days 0 takes their files too.")
    if found.still_held:
        lines.append(
            f"Pages that were taken down are still in {', '.join(found.still_held)}: "
            "run `crawlsift takedown` again."
        )
    lines += [
        f"Left alone, though it may hold pages that were taken down: the stale export {each}"
        for each in found.stale_exports
    ]
    return "\n".join(lines)


def _verdict(own: "Fate") -> str:
    where = f"{own.release}, version {own.version}"
    return (
        f"rejected from {where}, at {own.stage}: {own.reason}" if own.reason else f"kept in {where}"
    )


def _tame(text: str) -> str:
    return "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)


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
        documents = f"{split.rows:,} row" + "s" * (split.rows > 1)
        yield f"  {name}: {documents}, {split.tokens:,} tokens{after}"
    if taken_down := sum(split.rows for split in mix.splits.values()) - manifest.documents:
        yield f"Takedowns have since removed {taken_down:,} of these rows."
    yield ""


def _synthesis(lineage: Lineage, release: Release) -> Iterator[str]:
    manifest = release.manifest
    spent = manifest.stages[0].tallies
    yield (
        f"Synthetic: {lineage.documents:,} documents of {lineage.source}, in {manifest.pages:,} "
        f"pieces, rewritten by {_tame(lineage.model)} in the style {lineage.style}."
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
        rows += [("", reason, pages, None) for reason, pages in counts.rejected.items()]
    return tabulate(rows, ("Stage", "Reason", "Rejected", "Left"), intfmt=",")
