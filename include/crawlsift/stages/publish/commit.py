"""Commit: the card, then the manifest, then the pointer that makes the release current."""

from crawlsift.releases.lookup import holds
from crawlsift.releases.pointer import Drift, SupersededError, add_version
from crawlsift.releases.release import Release
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages.draft import Draft
from crawlsift.stages.publish.describe import describe, save_version
from crawlsift.stages.publish.splice import splice
from crawlsift.stages.run import Run
from crawlsift.stages.validate.checkpoint import Checkpoint


def commit(run: Run) -> Release:
    store, draft = run.store, Draft.of(run)
    version = save_version(store, *describe(run))
    if drifts := run.manifest(Checkpoint.name).files("drift"):
        drift = Drift.model_validate_json(drifts[0].read(store))
        version = version.model_copy(update={"drift": drift})
    made, takedowns = Release(store, run.name, version), Takedowns.read(store)
    if takedowns != draft.honoured and holds(made, takedowns):
        raise SupersededError(
            "Some of its pages were taken down while the release was being validated, so it was "
            "not published. Start again; in Airflow, clear plan_takedown and what follows it."
        )
    if draft.is_piece:
        return splice(run, made, draft.advance, draft.replaces)
    return Release(store, run.name, add_version(store, run.name, version, draft.amends))
