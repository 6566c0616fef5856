"""A part's `part.json`. It is written last, so it vouches for the part's files."""

import json

from crawlsift.stages.run import Output, Part
from crawlsift.stages.stage import Workspace
from crawlsift.storage.files import sha256
from crawlsift.storage.store import WORK, Store

_FORMAT = 1


def seal(space: Workspace) -> Part:
    part = space.part()
    space.store.put(_key(space.folder), _sealed(part))
    return part


def finished_part(store: Store, address: str) -> Part | None:
    """None unless the part is whole."""
    data = store.get(_key(address)) or b""
    try:
        part = Part.model_validate(json.loads(data)["part"])
    except (ValueError, LookupError, TypeError):
        return None
    is_whole = data == _sealed(part) and all(_is_there(store, file) for file in part.files)
    return part if is_whole else None


def _sealed(part: Part) -> bytes:
    """With a checksum, since one changed digit would still be valid JSON."""
    text = part.model_dump_json()
    return f'{{"format":{_FORMAT},"sha256":"{sha256(text.encode())}","part":{text}}}'.encode()


def _is_there(store: Store, file: Output) -> bool:
    """Whoever reads a work file checks it, but nothing reads a release's before it is published."""
    entry = store.entry(file.key)
    if not entry or entry.size != file.size:
        return False
    return file.key.startswith(f"{WORK}/") or sha256(store.get(file.key) or b"") == file.sha256


def _key(address: str) -> str:
    return f"{address}/part.json"
