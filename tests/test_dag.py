import json
import os
import subprocess

import crawlsift
from processes import AIRFLOW


def test_the_dag_publishes_the_same_sample_release_as_the_command(tmp_path):
    environment = os.environ | {"CRAWLSIFT_AIRFLOW_HOME": str(tmp_path / "airflow")}
    conf = json.dumps({"store": str(tmp_path / "dag")})
    for arguments in (["db", "migrate"], ["dags", "test", "ingest_crawl", "--conf", conf]):
        subprocess.run([AIRFLOW, *arguments], env=environment, check=True)
    by_command = crawlsift.run("sample", tmp_path / "command", workers=1)
    assert crawlsift.open_release(tmp_path / "dag").version.manifest == by_command.version.manifest
