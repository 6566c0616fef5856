"""Files that a machine makes once and keeps in the user's cache."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock
from numpy.typing import NDArray
from platformdirs import user_cache_path

from crawlsift.storage.failures import attempt
from crawlsift.storage.files import sha256


def cached(kind: str, key: str, write: Callable[[Path], object]) -> Path:
    """The first process to ask for a key writes its file or folder, and the others wait."""
    path = user_cache_path("crawlsift") / kind / sha256(key.encode())
    if not path.exists():
        with attempt(f"write {path}"), FileLock(path.with_suffix(".lock")):
            if not path.exists():
                write(draft := path.with_suffix(".draft"))
                draft.replace(path)
    return path


def cached_arrays(
    kind: str, key: str, build: Callable[[], Sequence[NDArray[Any]]]
) -> list[NDArray[Any]]:
    """Read-only and memory-mapped, so that all workers share one copy."""

    def write(folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        for number, array in enumerate(build()):
            np.save(folder / f"{number}.npy", array)

    paths = sorted(cached(kind, key, write).iterdir())
    return [np.asarray(np.load(path, mmap_mode="r")) for path in paths]
