"""Finding a tokenizer, and its end-of-text token, on a disk, in S3 or on the Hugging Face Hub."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.exports.manifest import MANIFEST, TOKENIZER
from crawlsift.exports.tokenizer import Tokenizer, spec_of, special_tokens_of, spellings_of
from crawlsift.storage import s3
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

_SETTINGS = (
    (MANIFEST, ("tokenizer", "end_of_text")),
    ("tokenizer_config.json", ("eos_token",)),
    ("special_tokens_map.json", ("eos_token",)),
    ("config.json", ("eos_token_id",)),
)
"""Where the files beside a tokenizer may name its end-of-text token. The first to do so counts."""


def load_tokenizer(name: str | os.PathLike[str], end_of_text: str | None = None) -> Tokenizer:
    """By the address of a `tokenizer.json` or of its folder, or as NAME[@REVISION] on the Hub."""
    address = os.fspath(name)
    is_file = "://" in address or address.endswith(".json") or address.startswith(("/", ".", "~"))
    if is_file or Path(address).exists():
        folder, key = _stored(address)
        title = folder.locate(key).removesuffix(f"/{TOKENIZER}").rpartition("/")[2]
    else:
        folder, key, title = open_store(_downloaded(address)), TOKENIZER, address
    if (definition := folder.get(key)) is None:
        raise CrawlsiftError(f"There is no tokenizer at {folder.locate(key)}.")
    try:
        if not (end := end_of_text or next(_named_ends(folder, definition), None)):
            raise CrawlsiftError(
                f"No file of {address} says which token ends a text. Give it with --end-of-text "
                f"(end_of_text in Python or a mix file). {special_tokens_of(spec_of(definition))}"
            )
        tokenizer = Tokenizer(title, definition, end)
        tokenizer.encode([""])  # A fault is better found here than by a worker.
    except ValueError as error:
        raise CrawlsiftError(f"Cannot use {address} as a {TOKENIZER}: {error}") from None
    return tokenizer


def _stored(address: str) -> tuple[Store, str]:
    whole = open_store(address)
    parent, _, name = whole.address.rpartition("/")
    if f"{parent}/" != s3.SCHEME:
        # A link's target, as in the Hub's cache, has no settings beside it.
        if "://" not in address:
            parent, name = os.path.split(Path(address).expanduser().absolute())
        if (folder := open_store(parent)).entry(name) or name.endswith(".json"):
            return folder, name
    return whole, TOKENIZER


def _downloaded(address: str) -> str:
    from huggingface_hub import errors, snapshot_download  # Slow to import.
    from huggingface_hub.utils.tqdm import disable_progress_bars

    name, _, revision = address.partition("@")
    files = [TOKENIZER, *(file for file, _ in _SETTINGS if file != MANIFEST)]
    try:
        with disable_progress_bars():
            return snapshot_download(name, revision=revision or None, allow_patterns=files)
    except (
        errors.HFValidationError,
        errors.RepositoryNotFoundError,
        errors.RevisionNotFoundError,
    ):
        raise CrawlsiftError(
            f"'{address}' is neither a file nor a model on the Hugging Face Hub. For a gated or "
            "private model, set HF_TOKEN."
        ) from None
    except OSError as error:
        raise TransientError(
            f"Cannot fetch '{address}' from the Hugging Face Hub. Check the name, or give the "
            f"path of a {TOKENIZER}. {str(error).splitlines()[0]}"
        ) from error


def _named_ends(folder: Store, definition: bytes) -> Iterator[str]:
    for file, keys in _SETTINGS:
        try:
            value: Any = json.loads(folder.get(file) or b"{}")
        except ValueError as error:
            raise CrawlsiftError(f"{folder.locate(file)} is not JSON: {error}") from None
        for key in keys:
            value = value.get(key) if isinstance(value, dict) else None
        match value:
            case str(spelling) | {"content": str(spelling)}:
                yield spelling
            case int(number) | [int(number)] if number >= 0:
                yield spellings_of(spec_of(definition)).get(number, str(number))
