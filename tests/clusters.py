"""A real Ray and a real Spark, which listen on loopback and call nobody."""

import os
import sys
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from processes import background, eventually

_RAY_HEAD = """
import pathlib, signal, sys, ray
cluster = ray.init(
    "local", num_cpus=int(sys.argv[1]), include_dashboard=False, object_store_memory=200 << 20
)
pathlib.Path("address").write_text(cluster["gcs_address"])
signal.pause()
"""

_RAY_VARIABLES = {
    "RAY_AUTH_MODE": "token",
    # By default its workers give way to every other process, and starve beside other tests.
    "RAY_worker_niceness": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    # On any system, this makes Ray use loopback instead of finding its route to 8.8.8.8.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}

SHORT_LIVED_JAVA = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
"""A test is over before the optimising compiler has paid for itself."""


@contextmanager
def ray_cluster(cores):
    """Yields a driver's variables. The workers have a folder of their own, and no S3 keys."""
    # Its sockets go here, and their paths must be short.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        shared = _RAY_VARIABLES | {"RAY_AUTH_TOKEN": token_hex(), "RAY_TMPDIR": home}
        own = {name: value for name, value in os.environ.items() if not name.startswith("AWS_")}
        own |= shared | {"HOME": home, "XDG_CACHE_HOME": str(user_cache_path())}
        own |= {"AWS_EC2_METADATA_DISABLED": "true"}
        # Without this file Ray asks the clouds' metadata services where it is, statistics or not.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        # And a cluster that `ray start` made would report that its statistics are off.
        command, address = [sys.executable, "-c", _RAY_HEAD, str(cores)], Path(home, "address")
        with background(command, Path(home, "head.log"), env=own, cwd=home):
            yield shared | {"RAY_ADDRESS": eventually(address.read_text, 120)}


def spark_variables(folder, cores):
    """Those of a driver that starts a Spark of its own."""
    settings = {
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
        "driver.host": "127.0.0.1",
        "connect.grpc.binding.address": "127.0.0.1",
        "local.dir": folder,
        "sql.warehouse.dir": folder / "warehouse",
    }
    lines = (f"spark.{name} {value}\n" for name, value in settings.items())
    (folder / "spark-defaults.conf").write_text("".join(lines))
    return {
        "MASTER": f"local[{cores}]",
        "SPARK_CONF_DIR": str(folder),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
