"""
### Build a training set

Mixes releases as a mix file says, publishes the mix, and exports it.

- **To try it,** unpause this DAG and trigger it with a *Mix file* that the workers can read.
- **To rebuild whenever a source is published,** or amended by a takedown, set the Variable
  `crawlsift_mix_file`, and `crawlsift_export_format` and `crawlsift_export_to` if you like.
  A source such as `CC-MAIN-2025-*` lets each month's crawl join.
- **Skipped** means that there was nothing to do. The log of `choose` says why: no mix file, or
  the new release is in another store or is no source of the mix.
- **If `sample.fit` or `sample.balance` fails,** its log says which share cannot be met, and why.
  Change the file and trigger the DAG again: the token counts are reused.
- **The export has tokens** if the mix file names a `tokenizer`; `megatron` and `tokens` need one.
- **The result** is in the logs of `publish.commit` and `export.finish`.
"""

from collections.abc import Sequence
from typing import Any, TypedDict

from airflow.sdk import (
    Asset,
    PartitionedAssetTimetable,
    Variable,
    dag,
    get_current_context,
    task,
)
from airflow.sdk.exceptions import AirflowSkipException

from crawlsift import pipeline
from crawlsift.exports.writers import WRITERS
from crawlsift.jobs import export, mix
from crawlsift.recipe import parse_overrides
from crawlsift.recipe.mix import Mix, load_mix
from crawlsift.summaries.export import exported
from crawlsift.summaries.release import published
from crawlsift_airflow import forms
from crawlsift_airflow.assets import RELEASE
from crawlsift_airflow.tasks import RETRIES, end_after, lay_out, run_store

TRAINING_SET = Asset("crawlsift_training_set", group="dataset")

FORM = {
    "mix_file": forms.text_field(
        "Mix file", "The path of a YAML file. By default the Variable crawlsift_mix_file."
    ),
    "store": forms.STORE,
    "overrides": forms.lines_field(
        "Overrides", "One KEY=VALUE a line, such as tokens=2B or name=small"
    ),
    "export_format": forms.text_field(
        "Format",
        f"One of {', '.join(WRITERS)}. "
        "By default the Variable crawlsift_export_format, or else parquet.",
    ),
    "export_to": forms.text_field(
        "Export to",
        "A folder that every worker sees, or an s3:// prefix. By default the Variable "
        "crawlsift_export_to, or else training/NAME/FORMAT in the store.",
    ),
    **forms.CLUSTER,
}


class Asked(TypedDict):
    mix: dict[str, Any]
    format: str
    to: str


@task(multiple_outputs=False)
def choose() -> Asked:
    with run_store() as store:
        form = forms.filled_in(FORM)
        file, file_format, to = (
            (form[key] or Variable.get(f"crawlsift_{key}", "")).strip()
            for key in ("mix_file", "export_format", "export_to")
        )
        if not file:
            raise AirflowSkipException("No mix file is set, in the form or in crawlsift_mix_file.")
        settings = load_mix(file, parse_overrides(form["overrides"] or ()))
        events = get_current_context()["triggering_asset_events"]
        news = [event.extra for own in events.values() for event in own]
        names = [str(each.get("name")) for each in news if each.get("store") == store.address]
        if news and not mix.draws_on(store, settings, names):
            raise AirflowSkipException(
                f"'{news[0].get('name')}' of {news[0].get('store')} is no source of {file} "
                f"in {store.address}."
            )
        file_format = file_format or "parquet"
        to = to or store.locate(f"training/{settings.name}/{file_format}")
        export.check(store, to, file_format, settings.tokenizer)  # Not hours later, after the mix.
        return Asked(mix=settings.model_dump(mode="json"), format=file_format, to=to)


@task
def start(asked: Asked) -> list[str]:
    with run_store() as store:
        return [mix.start(store, Mix(**asked["mix"]))]


@task
def commit(done: Sequence[str]) -> str:
    """Announces no RELEASE, which would start this DAG again."""
    with run_store() as store:
        release = pipeline.publish(store, done[:])
        print(published(release))
        return release.name


@task
def start_export(asked: Asked, name: str) -> list[str]:
    with run_store() as store:
        counting = {key: asked["mix"][key] for key in ("tokenizer", "end_of_text")}
        return [export.start(store, asked["to"], asked["format"], name=name, **counting)]


@task(outlets=[TRAINING_SET])
def finish(done: Sequence[str]) -> str:
    with run_store() as store:
        made = export.finish(store, done[:])
        print(exported(made))
        event = get_current_context()["outlet_events"][TRAINING_SET]
        event.extra = {"location": made.location, **made.manifest.source.model_dump()}
        return made.location


@dag(
    schedule=PartitionedAssetTimetable(assets=RELEASE),
    catchup=False,
    is_paused_upon_creation=True,
    # Runs write to the same folder, and the last to end must be the last to have started.
    max_active_runs=1,
    max_active_tasks=pipeline.MOST_TASKS,
    params=FORM,
    doc_md=__doc__,
    tags=["crawlsift"],
    default_args=RETRIES,
)
def build_training_set() -> None:
    asked: Any = choose()
    mixing = start(asked)
    done, groups = lay_out(mix.GRAPH, mixing)
    name: Any = commit.override(task_group=groups["publish"])(done)
    end_after(name, mixing, "end_mix")
    exporting = start_export(asked, name)
    done, groups = lay_out(export.GRAPH, exporting)
    end_after(finish.override(task_group=groups["export"])(done), exporting, "end_export")


build_training_set()
