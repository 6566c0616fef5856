"""Results as plain text, for terminals and task logs. Addresses are never wrapped or cut."""

import shlex
from collections.abc import Sequence

from tabulate import tabulate

from crawlsift.classifiers.report import Classifier
from crawlsift.releases.manifest import REPORT, ReleaseManifest
from crawlsift.releases.release import Release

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
        *notes,
        f"Published {release.name}, version {release.version.number}",
        f"Release: {release.location}",
        f"Report:  {release.location}/{REPORT}",
    ]
    return "\n".join(lines)


def listing(releases: Sequence[Release]) -> str:
    rows = [
        (
            release.name,
            release.version.number,
            f"{release.version.published:%Y-%m-%d %H:%M}",
            release.manifest.documents,
            release.manifest.rejected,
            release.location,
        )
        for release in releases
    ]
    heading = ("Name", "Version", "Published (UTC)", "Documents", "Rejected", "Location")
    return tabulate(rows, heading, intfmt=",", disable_numparse=[0]) if rows else "No releases."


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


def _funnel(manifest: ReleaseManifest) -> str:
    rows: list[tuple[str, str, int | None, int | None]] = [("read", "", None, manifest.pages)]
    for counts in manifest.stages:
        rows.append((counts.stage, "", counts.received - counts.kept, counts.kept))
        rows += [("", reason, pages, None) for reason, pages in counts.rejected.items()]
    return tabulate(rows, ("Stage", "Reason", "Rejected", "Left"), intfmt=",")
