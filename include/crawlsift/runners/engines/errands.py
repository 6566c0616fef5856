"""A task on its way to another machine, which may differ from this one in any way.

Only JSON travels, so that a worker with another crawlsift, or none, can still say so.
"""

import json
import os
import socket
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from traceback import format_exc
from typing import Self

from botocore.exceptions import NoCredentialsError
from pydantic import ValidationError

from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.runners.variables import having_variables, s3_variables
from crawlsift.settings import library_version
from crawlsift.stages.stage import Stage
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

_LIBRARIES = ("crawlsift", "pyarrow")
"""Every stage's bytes depend on these."""
_FAILURES = {
    kind.__name__: kind
    for kind in (pipeline.StartAgainError, TransientError, CrawlsiftError, RuntimeError)
}
_SHARE_FILES = (
    "Put the store, inputs, models and lists in S3, or on a disk that every worker has at the "
    "same path."
)


@dataclass(frozen=True)
class Errand:
    store: str
    task: pipeline.Task
    folder: str
    """What the recipe's relative paths start from."""
    makings: dict[str, str]
    variables: dict[str, str] = field(repr=False)
    """Here and not in the engine's settings, which its UI and logs show."""

    @classmethod
    def of(cls, store: Store, task: pipeline.Task, shard: Stage) -> Self:
        """The shard is any of the stage's: all have the same makings."""
        return cls(
            store=store.address,
            task=task,
            folder=str(Path.cwd()),
            makings=_makings(shard),
            variables=s3_variables(),
        )

    def packed(self) -> Callable[[], str]:
        """A closure, which Ray and Spark pickle by value. `receipt_from` takes its answer."""
        errand, module = json.dumps(asdict(self)), __name__
        versions = {name: library_version(name) for name in _LIBRARIES}

        def crawlsift_task() -> str:
            import sys
            from importlib import import_module, metadata

            try:
                for name, version in versions.items():
                    if (own := metadata.version(name)) != version:
                        raise ImportError(f"it has {name} {own}, and the driver {version}")
                carry_out: Callable[[str], str] = import_module(module).carry_out
            except (ImportError, RuntimeError) as error:
                wanted = " ".join(map("==".join, versions.items()))
                advice = f"Install {wanted} there, for {sys.executable}."
                if "cannot cache function" in str(error):
                    advice = "Set XDG_CACHE_HOME there to a folder that it may write to."
                message = f"The worker on {socket.gethostname()} is not ready: {error}. {advice}"
                return json.dumps(["CrawlsiftError", message])
            return carry_out(errand)

        return crawlsift_task


def receipt_from(answer: str) -> str:
    failure, text = json.loads(answer)
    if failure:
        raise _FAILURES[failure](text)
    return str(text)


def carry_out(errand: str) -> str:
    """On the worker. A failure is an answer too, since Spark would retry an exception."""
    try:
        return json.dumps([None, _work(Errand(**json.loads(errand)))])
    except CrawlsiftError as error:
        kind = next(name for name, kind in _FAILURES.items() if isinstance(error, kind))
        return json.dumps([kind, str(error)])
    except Exception:
        return json.dumps([RuntimeError.__name__, f"On {socket.gethostname()}:\n{format_exc()}"])


def _work(errand: Errand) -> str:
    worker, task = f"The worker on {socket.gethostname()}", errand.task
    # The process will serve other tasks, and other people's code.
    in_folder = chdir(errand.folder) if os.access(errand.folder, os.X_OK) else nullcontext()
    with in_folder, having_variables(errand.variables), _blaming(worker):
        store = open_store(errand.store)
        if not store.entry(task["address"]):
            raise CrawlsiftError(f"{worker} does not see the store {errand.store}. {_SHARE_FILES}")
        try:
            own = _makings(pipeline.first_shard(store, task))
        except ValidationError as error:
            fault = error.errors()[0]["msg"].removeprefix("Value error, ")
            raise CrawlsiftError(
                f"{worker} cannot follow the recipe: {fault}. It needs the same crawlsift as the "
                "driver, and the modules and files that the recipe names."
            ) from None
        if differences := sorted({name for name, _ in own.items() ^ errand.makings.items()}):
            raise CrawlsiftError(
                f"{worker} differs from the driver in {', '.join(differences)}, so its results "
                "would too. Give it the same, and restart it if it has loaded the old."
            )
        return pipeline.work(store, task)


def _makings(shard: Stage | None) -> dict[str, str]:
    """What decides a task's result besides its shards' fields, as this process finds it."""
    return {"crawlsift's code": Stage.version(shard), **shard.models()} if shard else {}


@contextmanager
def _blaming(worker: str) -> Iterator[None]:
    """The driver has found whatever is missing here, so the plain message would mislead."""
    try:
        yield
    except CrawlsiftError as error:
        cause: BaseException | None = error
        while cause := cause and cause.__cause__:
            if isinstance(cause, FileNotFoundError):
                raise CrawlsiftError(f"{error}. {worker} lacks it. {_SHARE_FILES}") from None
            if isinstance(cause, NoCredentialsError):
                raise CrawlsiftError(
                    f"{error}. {worker} has none: give it a role, or set AWS_ACCESS_KEY_ID and "
                    "AWS_SECRET_ACCESS_KEY for the driver, which sends them with each task."
                ) from None
        raise
