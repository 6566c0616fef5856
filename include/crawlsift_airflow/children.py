"""Runs that one DAG starts in another, and whose outcome it takes for its own.

The same request always has the same name, so two parents share one run. Its id is that name and
the number of the attempt.
"""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, TypedDict

from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import get_current_context
from airflow.sdk.exceptions import AirflowFailException

from crawlsift.storage.files import short_digest
from crawlsift_airflow.tasks import sensor

_ENDED = ("success", "failed")


class Order(TypedDict):
    trigger_run_id: str
    conf: Mapping[str, Any]


def name_of(title: str, request: object) -> str:
    digest = short_digest(json.dumps([title, request], sort_keys=True).encode())
    return f"{re.sub('[^A-Za-z0-9]+', '-', title)}__{digest[:8]}"


def next_attempt(dag: str, name: str) -> str:
    """The id of the run in progress, or else of the one to start."""
    attempts = _attempts(dag, name)
    unended = (run for run, state in attempts.items() if state not in _ENDED)
    return next(unended, f"{name}__{len(attempts) + 1}")


def have_succeeded(dag: str, names: Sequence[str]) -> bool:
    """For a sensor, which fails if one of them has."""
    for name in names:
        attempts = _attempts(dag, name)
        if not attempts or not set(attempts.values()).issubset(_ENDED):
            print(f"Waiting for the run {name} of {dag}.")
            return False
        run, state = attempts.popitem()
        if state == "failed":
            raise AirflowFailException(f"The run {run} of {dag} failed. Its failed task says why.")
    return True


def delegate(dag: str, orders: Any) -> None:
    """Add the tasks that start a run for each order, in order, and wait for them all."""
    triggered = TriggerDagRunOperator.partial(
        task_id=f"trigger_{dag}",
        trigger_dag_id=dag,
        logical_date=None,
        skip_when_already_exists=True,
        fail_when_dag_is_paused=True,
        durable=False,
        max_active_tis_per_dagrun=1,
        map_index_template="{{ task.trigger_run_id }}",
    ).expand_kwargs(orders)
    waiting = sensor(task_id=f"await_{dag}", trigger_rule="none_failed_min_one_success")
    triggered >> waiting(_await_runs)(dag, orders)


def _await_runs(child: str, orders: Sequence[Order]) -> bool:
    return have_succeeded(child, [each["trigger_run_id"].rpartition("__")[0] for each in orders])


def _attempts(dag: str, name: str) -> dict[str, str]:
    """Their states, by run id."""
    own, attempts = get_current_context()["ti"], {}
    for run in (f"{name}__{number}" for number in count(1)):
        if not own.get_dr_count(dag, run_ids=[run]):
            break
        attempts[run] = own.get_dagrun_state(dag, run)
    return attempts
