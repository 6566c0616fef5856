"""Starting and ending the real programs that some tests need."""

import os
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

ROOT = Path(__file__).parent.parent
AIRFLOW = ROOT / "scripts/airflow"


def with_path(*folders):
    paths = [*folders, os.environ.get("PYTHONPATH")]
    return {"PYTHONPATH": os.pathsep.join(map(str, filter(None, paths)))}


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def background(command, log, **options):
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        kill_tree(process)


def kill_tree(process):
    if process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(process.pid)
            for each in [parent, *parent.children(recursive=True)]:
                with suppress(ProcessLookupError):
                    # SeaweedFS can hang on SIGTERM.
                    os.kill(each.pid, signal.SIGKILL)
    process.wait()


def eventually(attempt, seconds):
    """The first true result of a call that fails, or gives nothing, until a server is ready."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(Exception):
            if result := attempt():
                return result
        time.sleep(1)
    result = attempt()
    assert result, f"nothing after {seconds} seconds"
    return result
