"""Checkpoint: Great Expectations judges the findings, and a failure blocks the release."""

from collections.abc import Iterator
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.manifest import REPORT, StageCounts, Validation
from crawlsift.releases.pointer import Drift
from crawlsift.releases.profile import PROFILE, Figures, Profile, Sample, recipe_digest
from crawlsift.settings import library_version
from crawlsift.stages.draft import Draft
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.validate.drift import Baseline
from crawlsift.stages.validate.inspect import FINDINGS, Inspect
from crawlsift.stages.validate.locate import Locate
from crawlsift.stages.validate.standards import Standards
from crawlsift.storage.tables import read_batches


class Checkpoint(Stage):
    name = "checkpoint"

    findings: list[Output]
    figures: list[Output]
    samples: list[Sample]
    stages: list[StageCounts]
    recipe: str
    lookup_files: int
    standards: Standards
    baseline: Baseline | None
    keeps_report: bool
    """A stream's work files end with their batch."""

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        draft, inspected, located = Draft.of(run), *map(run.manifest, (Inspect.name, Locate.name))
        standards, recipe = Standards.for_draft(draft), recipe_digest(draft.recipe)
        is_gated = standards.drift_ratio and not (draft.amends or draft.made_from or draft.is_piece)
        yield cls(
            findings=inspected.files("findings") + located.files("findings"),
            figures=inspected.files("figures"),
            samples=list(draft.samples),
            stages=draft.stages,
            recipe=recipe,
            lookup_files=len(located.parts),
            standards=standards,
            baseline=Baseline.find(run.store, run.name, recipe, draft.stages) if is_gated else None,
            keeps_report=not draft.is_piece,
        )

    def models(self) -> dict[str, str]:
        return {"great_expectations": library_version("great_expectations")}

    def work(self, space: Workspace) -> None:
        validation = self._validate(space)
        parts = (Figures.model_validate_json(file.read(space.store)) for file in self.figures)
        profile = Profile(
            recipe=self.recipe,
            stages=self.stages,
            validation=validation,
            figures=Figures.sum(parts, self.samples),
            lookup_files=self.lookup_files,
        )
        space.save("profile", PROFILE, profile.model_dump_json(indent=2).encode())
        if self.baseline:
            self._compare(self.baseline, profile.figures, space)

    def _validate(self, space: Workspace) -> Validation:
        # Great Expectations takes seconds to import, and only this task needs it.
        from crawlsift.stages.validate.expectations import run_checkpoint, suite

        findings = pa.Table.from_batches(read_batches(space.store, self.findings), FINDINGS)
        expected = suite(self.stages[0].received, self.stages[-1].kept, self.standards)
        validation, page = run_checkpoint(expected, findings.drop_columns("repeated_id"))
        example = pc.min(findings["repeated_id"]).as_py()
        advice = f"One such id is {example!r}. Set extract.new_ids=true to replace them all."
        report = space.save("report", REPORT, page.encode())
        _require(validation, example and advice, _pointing(report, space) * self.keeps_report)
        return validation

    def _compare(self, baseline: Baseline, figures: Figures, space: Workspace) -> None:
        from crawlsift.stages.validate.expectations import drift_suite, run_checkpoint

        expected = drift_suite(baseline, self.standards.drift_ratio or 0)
        validation, page = run_checkpoint(expected, baseline.ratios(self.stages, figures))
        report = space.save("drift_report", "drift.html", page.encode())
        advice = "If the change is real, run again with validation.drift_ratio=off."
        _require(validation, advice, _pointing(report, space))
        drift = Drift(**dict(validation), baseline=baseline.name, baseline_version=baseline.version)
        space.save("drift", "drift.json", drift.model_dump_json().encode())


def _pointing(report: Output, space: Workspace) -> str:
    return f"The report is at {space.store.locate(report.key)}"


def _require(validation: Validation, *advice: str | None) -> None:
    if not validation.success:
        lines = [
            "Validation failed, so nothing was published. Not met:",
            *(f"  {check}" for check in validation.checks if not check.success),
            *advice,
        ]
        raise CrawlsiftError("\n".join(filter(None, lines)))
