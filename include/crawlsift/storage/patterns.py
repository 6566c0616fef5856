"""Shell patterns over a store, listing only the folders that could hold a match."""

from collections.abc import Container, Iterator, Sequence
from fnmatch import fnmatchcase

from crawlsift.storage.store import Entry, Store

ANY_DEPTH = "**"


def glob(
    store: Store, pattern: Sequence[str], folder: str = "", skip: Container[str] = ()
) -> Iterator[Entry]:
    """The files that match a pattern, given by parts, outside the folders at `skip`."""
    head, *rest = pattern
    files, folders = store.children(folder)
    if not rest:
        yield from (file for file in files if _matches(file.key, head))
    elif head == ANY_DEPTH:
        yield from glob(store, rest, folder, skip)
    if below := (pattern if head == ANY_DEPTH else rest):
        for child in folders:
            if _matches(child, head) and store.locate(child) not in skip:
                yield from glob(store, below, child, skip)


def _matches(key: str, pattern: str) -> bool:
    name = key.rpartition("/")[2]
    return fnmatchcase(name, pattern) and name.startswith(".") == pattern.startswith(".")
