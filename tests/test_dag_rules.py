"""What every DAG in dags/ keeps to."""

import runpy
from inspect import isfunction

import pytest

from crawlsift.pipeline import MOST_TASKS
from processes import ROOT

FILES = sorted((ROOT / "dags").glob("*.py"))


@pytest.fixture(scope="module", params=FILES, ids=lambda path: path.stem)
def dag(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        # Importing Airflow makes its home.
        patch.setenv("AIRFLOW_HOME", str(tmp_path_factory.getbasetemp() / "rules"))
        defined = runpy.run_path(str(request.param)).values()
        own = (each for each in defined if isfunction(each) and each.__module__ == "<run_path>")
        (factory,) = (each for each in own if hasattr(each, "__wrapped__"))
        return factory()


def test_it_shows_a_runbook_and_a_form_that_explains_itself(dag):
    assert dag.doc_md.lstrip().startswith("###")
    assert "crawlsift" in dag.tags
    assert "store" in dag.params
    for key in dag.params:
        field = dag.params.get_param(key)
        assert field.description
        assert field.schema.keys() >= {"title", "type"}


def test_nothing_starts_until_an_operator_asks(dag):
    assert not dag.catchup
    assert dag.schedule is None or dag.is_paused_upon_creation


def test_tasks_are_retried_and_wait_without_holding_a_worker(dag):
    for task in dag.tasks:
        assert task.retries >= 2
        assert getattr(task, "mode", "reschedule") == "reschedule"


def test_mapped_tasks_are_labelled_and_may_fill_a_cluster(dag):
    for task in dag.tasks:
        assert task.map_index_template or not task.is_mapped
        if task.is_mapped and not task.max_active_tis_per_dagrun:
            assert dag.max_active_tasks >= MOST_TASKS


def test_the_tasks_that_download_and_no_others_are_in_the_pool(dag):
    for task in dag.tasks:
        assert (task.pool == "crawlsift_downloads") == task.task_id.startswith("extract")


def test_a_dag_that_begins_a_run_in_the_store_ends_it_even_if_it_fails(dag):
    for task in dag.tasks:
        if task.is_mapped and not task.task_id.startswith("trigger"):
            assert any(each.is_teardown for each in task.get_flat_relatives()), task.task_id


def test_a_clean_up_cannot_turn_a_failed_run_green(dag):
    for task in dag.leaves:
        assert task.is_teardown or not task.trigger_rule.value.startswith(("all_done", "always"))
        assert not task.on_failure_fail_dagrun
