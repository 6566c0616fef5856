"""A stage on Ray or Spark. Its tasks become one of Airflow's, which drives them there."""

from collections.abc import Sequence
from typing import TypedDict

from airflow.sdk import Connection, get_current_context
from airflow.sdk.exceptions import AirflowNotFoundException

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.runners.variables import set_variables
from crawlsift.runners.workers import open_workers
from crawlsift.storage.store import Store

_SCHEMES = {"ray": "ray", "sc": "sc", "spark_connect": "sc", "spark": "spark"}
"""By a connection's type, which is where Airflow puts the scheme of a URI."""


class Bundle(TypedDict):
    label: str
    stage: str
    tasks: list[pipeline.Task]


Assigned = pipeline.Task | Bundle


def bundled(stage: str, tasks: Sequence[pipeline.Task]) -> list[Assigned]:
    """As the run's form says. A lone task is not worth joining a cluster for."""
    engine = get_current_context()["params"].get("engine", "local")
    if engine == "local" or len(tasks) < 2:
        return list(tasks)
    return [Bundle(label=f"{len(tasks)} tasks on {engine}", stage=stage, tasks=list(tasks))]


def drive(store: Store, bundle: Bundle) -> str:
    """Returns one receipt, which stands for those of all the tasks."""
    form = get_current_context()["params"]
    set_variables(cluster_variables(form["engine"]))
    with open_workers(form["engine"], form.get("workers"), progress=False) as team:
        done = team.work(store, bundle["stage"], bundle["tasks"])
    return pipeline.started(pipeline.collect(store, done))


def cluster_variables(engine: str) -> dict[str, str]:
    """What the connection crawlsift_ray or crawlsift_spark says, as the engine reads it."""
    name = f"crawlsift_{engine}"
    try:
        connection = Connection.get(name)
    except AirflowNotFoundException:
        return {}
    if not (address := (connection.host or "").strip()) or connection.extra_dejson:
        raise CrawlsiftError(
            f"The connection {name} takes the cluster's address as its host, perhaps a port and "
            "a token as its password, and no extras."
        )
    if connection.port:
        address += f":{connection.port}"
    if ":" in address and "://" not in address and connection.conn_type in _SCHEMES:
        address = f"{_SCHEMES[connection.conn_type]}://{address}"
    token = connection.password
    if engine == "ray":
        secrets = {"RAY_AUTH_MODE": "token", "RAY_AUTH_TOKEN": token} if token else {}
        return {"RAY_ADDRESS": address} | secrets
    # Spark refuses to have both.
    addresses = {"SPARK_REMOTE": "", "MASTER": ""}
    addresses["SPARK_REMOTE" if address.startswith("sc://") else "MASTER"] = address
    return addresses | ({"SPARK_CONNECT_AUTHENTICATE_TOKEN": token} if token else {})
