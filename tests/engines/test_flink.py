"""examples/flink_sift.py, on a real Flink."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from clusters import SHORT_LIVED_JAVA
from corpus import write_rows
from crawlsift import sift
from processes import ROOT, background
from sifted import PAGE, ROWS

pytestmark = pytest.mark.servers

_RAISE_LOOPBACK = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", UP))
os.execvp(sys.argv[1], sys.argv[1:])
"""
# Flink listens on every interface, whatever its settings. So it gets a network of loopback alone.
ISOLATED = ["unshare", "--map-root-user", "--net", sys.executable, "-c", _RAISE_LOOPBACK]


def test_the_example_gives_what_sift_does(engines, tmp_path):
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode:
        pytest.skip("no network namespace can be made here")
    rows = [*ROWS, {"id": "page", "html": PAGE}]
    write_rows(tmp_path / "in/rows.jsonl", rows)
    command = [
        *ISOLATED,
        engines / "flink/bin/python",
        ROOT / "examples/flink_sift.py",
        "in",
        "out",
    ]
    # As on a cluster. Left alone, a local Flink would call the function in the job's own process.
    variables = os.environ | SHORT_LIVED_JAVA | {"_python_worker_execution_mode": "process"}

    with background(command, tmp_path / "log", env=variables, cwd=tmp_path) as job:
        assert job.wait(600) == 0, (tmp_path / "log").read_text()

    lines = (
        line for path in tmp_path.glob("out/part-*") for line in path.read_bytes().splitlines()
    )
    sifted = {row["id"]: row for row in map(json.loads, lines)}
    columns = "id", "url", "text", "language", "reason"
    assert sifted == {row["id"]: {name: row.get(name) for name in columns} for row in sift(rows)}
