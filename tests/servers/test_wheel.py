"""The package as users install it: from a wheel, with no extras, outside the checkout."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import crawlsift
from processes import ROOT

pytestmark = pytest.mark.servers


def lend_kernels(package):
    """To save a minute of compiling. Numba takes them for good if their sources are as old."""
    checkout = Path(crawlsift.__file__).parent
    for source in checkout.rglob("*.py"):
        shutil.copystat(source, package / source.relative_to(checkout))
    for kernel in checkout.rglob("*.nb[ic]"):
        (lent := package / kernel.relative_to(checkout)).parent.mkdir(exist_ok=True)
        shutil.copy(kernel, lent)


def test_the_wheel_alone_runs_the_sample(tmp_path):
    uv = [Path(sys.executable).with_name("uv"), "--system-certs", "--quiet"]
    subprocess.run([*uv, "build", "--wheel", "--out-dir", tmp_path, ROOT], check=True)
    subprocess.run([*uv, "venv", "--python", sys.executable, tmp_path / "env"], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    install = ["pip", "install", "--python", tmp_path / "env", "-c", ROOT / "requirements.txt"]
    subprocess.run([*uv, *install, wheel], check=True)
    lend_kernels(next(tmp_path.glob("env/lib/*/site-packages/crawlsift")))

    command = [tmp_path / "env/bin/crawlsift", "run", "sample", "--store", "store"]
    subprocess.run(command, check=True, cwd=tmp_path)

    installed = crawlsift.open_release(tmp_path / "store")
    assert installed.version.manifest == crawlsift.run("sample", tmp_path / "here").version.manifest
