"""A Spark cluster: the active session's, or else the one that the environment names.

Each task is a job of its own, so that it is heard from as it ends. It is a DataFrame's job, which
Spark Connect can run too.
"""

import os
import sys
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException, PySparkRuntimeError, PythonException
from pyspark.sql import SparkSession, is_remote
from pyspark.sql.functions import udf
from pyspark.sql.types import StringType

from crawlsift.errors import CrawlsiftError
from crawlsift.runners.engines.cluster import Cluster, require_listening
from crawlsift.runners.engines.engine import gist

_SIGNS_OF_A_CLUSTER = ("SPARK_REMOTE", "MASTER", "PYSPARK_SUBMIT_ARGS", "PYSPARK_GATEWAY_PORT")
"""spark-submit sets the last. Without any, Spark would quietly use this machine alone."""


class Spark(Cluster):
    def __init__(self, count: int | None) -> None:
        super().__init__(count)
        active = None
        with suppress(PySparkRuntimeError):
            active = SparkSession.active()
        self._is_own, self._session = not active, active or _new_session()
        self._tag = f"crawlsift-{uuid.uuid4().hex}"
        if not is_remote():
            # The session's tags cannot be interrupted from another thread, as Spark Connect's can.
            context = self._session.sparkContext
            self._add_tag, self._cancel_tagged = context.addJobTag, context.cancelJobsWithTag
        else:
            self._add_tag, self._cancel_tagged = self._session.addTag, self._session.interruptTag

    def call(self, function: Callable[[], str], label: str) -> str:
        try:
            self._add_tag(self._tag)  # A tag holds for one thread.
            answer = udf(function, StringType(), useArrow=False)()
            return str(self._session.range(1, numPartitions=1).select(answer).collect()[0][0])
        except PythonException as error:
            raise CrawlsiftError(f"Spark could not run a task: {gist(error)}") from error
        except (Py4JError, PySparkException) as error:
            raise BrokenExecutor(gist(error)) from None

    def interrupt(self) -> None:
        with suppress(Py4JError, PySparkException, OSError):  # Spark may be what failed.
            self._cancel_tagged(self._tag)

    def close(self) -> None:
        super().close()
        if self._is_own:
            self._session.stop()


def _new_session() -> SparkSession:
    if not any(map(os.environ.get, _SIGNS_OF_A_CLUSTER)):
        raise CrawlsiftError(
            "Name the Spark cluster: set SPARK_REMOTE to sc://HOST:15002, or MASTER to "
            "spark://HOST:7077, yarn or local[*]. In Python, an active SparkSession serves too."
        )
    remote = os.environ.get("SPARK_REMOTE", "")
    if remote.startswith("sc://"):
        require_listening("SPARK_REMOTE", remote, 15002)
    elif (remote or os.environ.get("MASTER", "")).startswith("local"):
        # Spark would take the first python3 on the path, which need not have crawlsift.
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    try:
        return SparkSession.builder.appName("crawlsift").getOrCreate()
    except (Py4JError, PySparkException, ImportError) as error:
        raise CrawlsiftError(
            f"Cannot start a Spark session, which needs Java 17 or later and a sound MASTER or "
            f"SPARK_REMOTE: {gist(error)}"
        ) from error
