"""Install Ray, Spark and Flink in a folder, for the tests and the benchmark that need them.

None joins this environment: Great Expectations would import Spark in every run.

    packages/   Ray and Spark, to put on this environment's path
    flink/      An environment of its own, made as docs/extending.md says
"""

import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RAY = ["ray==2.61.0", "msgpack==1.2.4"]
SPARK = ["pyspark==4.3.0", "py4j==0.10.9.9", "grpcio-status==1.86.1", "zstandard==0.26.0"]
FLINK = "apache-flink==2.3.0"


def uv(*arguments):
    program = Path(sys.executable).with_name("uv")
    subprocess.run([program, "--system-certs", "--quiet", *arguments], check=True)


def make_engines(folder):
    packages, flink = Path(folder, "packages"), Path(folder, "flink")
    beside = "pip", "install", "--python", sys.executable, "--target", packages
    uv(*beside, "--no-deps", *RAY, *SPARK)  # The lock has all their other dependencies.
    # Without it, Ray Data's threads trip over one another's failing imports.
    uv(*beside, "--constraint", ROOT / "requirements.txt", "aiohttp")
    uv("venv", "--allow-existing", "--python", sys.executable, flink)
    uv("pip", "install", "--python", flink, FLINK)
    uv("pip", "install", "--python", flink, "--editable", ROOT)


if __name__ == "__main__":
    make_engines(sys.argv[1])
