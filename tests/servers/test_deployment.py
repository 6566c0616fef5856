"""The DAG under a real scheduler, triggered over Airflow's API, working in SeaweedFS."""

import json
import os

import pytest
import requests

import crawlsift
from processes import AIRFLOW, background, eventually, free_ports

pytestmark = pytest.mark.servers


class Airflow:
    def __init__(self, url, home):
        passwords = home / "simple_auth_manager_passwords.json.generated"
        login = {"username": "admin", "password": json.loads(passwords.read_text())["admin"]}
        token = requests.post(f"{url}/auth/token", json=login, timeout=30).json()["access_token"]
        self.headers = {"Authorization": f"Bearer {token}"}
        self.dag = f"{url}/api/v2/dags/ingest_crawl"
        self.call("GET", "")

    def call(self, method, path, **body):
        response = requests.request(
            method, self.dag + path, headers=self.headers, json=body or None, timeout=60
        )
        response.raise_for_status()
        return response.json()

    def ingest(self, **conf):
        """The ended run's state, and the path to ask about it."""
        started = self.call("POST", "/dagRuns", conf=conf, logical_date=None)
        run = f"/dagRuns/{started['dag_run_id']}"
        eventually(lambda: self.call("GET", run)["end_date"], 600)
        return self.call("GET", run)["state"], run


@pytest.fixture(scope="module")
def airflow(seaweed_endpoint, tmp_path_factory):
    home, (port,) = tmp_path_factory.mktemp("airflow"), free_ports(1)
    environment = os.environ | {
        "CRAWLSIFT_AIRFLOW_HOME": str(home),
        "AIRFLOW_PORT": str(port),
        "AWS_ENDPOINT_URL": seaweed_endpoint,
    }
    with background([AIRFLOW, "up"], home / "log", env=environment):
        yield eventually(lambda: Airflow(f"http://127.0.0.1:{port}", home), 180)


def test_the_dag_and_the_command_publish_the_same_bytes(airflow, data, seaweed_bucket, tmp_path):
    inputs = [str(data / "pages"), str(data / "commoncrawl")]
    files = sorted(path.name for folder in inputs for path in (data / folder).iterdir())

    state, run = airflow.ingest(inputs=inputs, store=f"{seaweed_bucket}/dag")

    assert state == "success"
    tasks = airflow.call("GET", f"{run}/taskInstances/extract/listMapped")["task_instances"]
    assert sorted(task["rendered_map_index"] for task in tasks) == files
    release = crawlsift.open_release(f"{seaweed_bucket}/dag")
    assert release.verify() == []
    assert release.manifest.validation.success
    assert release.manifest.pages > 2293
    assert release.manifest.languages().keys() > {"en", "zh"}
    for store in (tmp_path / "store", f"{seaweed_bucket}/command"):
        assert crawlsift.run(inputs, store).version.manifest == release.version.manifest


def test_a_mistake_fails_the_run_at_once_with_its_reason(airflow, seaweed_bucket):
    state, run = airflow.ingest(store=seaweed_bucket, overrides=["dedup.minhash.treshold=0.9"])

    assert state == "failed"
    assert airflow.call("GET", f"{run}/taskInstances/discover")["try_number"] == 1
    log = json.dumps(airflow.call("GET", f"{run}/taskInstances/discover/logs/1"))
    assert "Did you mean 'dedup.minhash.threshold'?" in log
    assert crawlsift.list_releases(seaweed_bucket) == []
