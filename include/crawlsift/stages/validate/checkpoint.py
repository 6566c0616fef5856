"""Checkpoint: Great Expectations judges the findings, and a failure blocks the release."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.sections import ValidateSettings
from crawlsift.releases.manifest import REPORT
from crawlsift.stages.funnel import funnel
from crawlsift.stages.run import Output, Run
from crawlsift.stages.stage import Stage, Workspace
from crawlsift.stages.validate.inspect import FINDINGS, Inspect
from crawlsift.steps.language import Language
from crawlsift.storage.tables import read_batches


class Checkpoint(Stage):
    name = "checkpoint"

    findings: list[Output]
    pages: int
    settings: ValidateSettings
    language: Language | None
    masked: bool

    @classmethod
    def plan(cls, run: Run) -> Iterator[Self]:
        yield cls(
            findings=run.manifest(Inspect.name).files("findings"),
            pages=funnel(run)[0].received,
            settings=run.recipe.validation,
            language=run.recipe.filter.language,
            masked=run.recipe.filter.pii is not None,
        )

    def models(self) -> dict[str, str]:
        return {"great_expectations": version("great_expectations")}

    def work(self, space: Workspace) -> None:
        # Great Expectations takes seconds to import, and only this task needs it.
        from crawlsift.stages.validate import expectations

        findings = pa.Table.from_batches(read_batches(space.store, self.findings), FINDINGS)
        suite = expectations.suite(self.pages, self.settings, self.language, masked=self.masked)
        validation, page = expectations.run_checkpoint(suite, findings.drop_columns("repeated_id"))
        report = space.save("report", REPORT, page.encode())
        space.save("result", "result.json", validation.model_dump_json().encode())
        if not validation.success:
            failures = "".join(f"\n  {check}" for check in validation.checks if not check.success)
            if example := pc.min(findings["repeated_id"]).as_py():
                failures += (
                    f"\nOne such id is {example!r}. Set extract.new_ids=true to replace them all."
                )
            raise CrawlsiftError(
                f"Validation failed, so nothing was published. Not met:{failures}\n"
                f"The report is at {space.store.locate(report.key)}"
            )
