"""Reject pages by their domain or URL, before any work is spent on them."""

import logging
import re
from array import array
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import model_validator

from crawlsift.algorithms.addresses import covering_hashes, line_entries, row_entries
from crawlsift.algorithms.arrays import Hashes
from crawlsift.algorithms.lookup import Lookup
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.settings import Names, Settings
from crawlsift.steps.lists import TABLES, digests, reading, text_of
from crawlsift.storage.cache import cached_arrays
from crawlsift.storage.user_files import UserFile, files_at

Lists = list[tuple[str, UserFile]]

_VERSION = 2
"""Raise it when entries are read or hashed differently."""
_UT1_FILE = re.compile(r".+/(domains|urls)(\.(gz|zst|lz4))?")
"""With no `.txt`, or one such list would hide the others in a folder of the user's own."""
_UT1_HARMLESS = "liste_blanche"


class Blocklist(Settings):
    """Each list is a plain list, a hosts file, or a folder of them or of UT1's categories."""

    block: Names = ()
    """Lists of domains and URLs to reject."""
    allow: Names = ()
    """Lists of exceptions to `block`. The most specific entry decides, and `allow` wins a tie."""
    only: Names = ()
    """If there are any, a page that is on none of these lists is rejected."""
    categories: Names = ()
    """Which categories of the UT1 folders in `block` to use. By default, all."""

    @model_validator(mode="after")
    def _rejects_something(self) -> Self:
        if not self.block and (self.allow or self.categories or not self.only):
            raise ValueError("give `block` a list, or use `only` to keep nothing but a list")
        return self

    def models(self) -> dict[str, str]:
        allow, block, only = self._lists()
        return digests("allow", allow) | digests("block", block) | digests("only", only)

    def check(self, url: str) -> None:
        """Raises BadPageError for a page that is not wanted."""
        reasons, verdicts, only = self._compiled
        hashes = np.fromiter(covering_hashes(url), np.uint64)
        if (owner := verdicts.first_owner(hashes)) is not None and (reason := reasons[owner]):
            raise BadPageError(reason)
        if self.only and only.first_owner(hashes) is None:
            raise BadPageError("not_listed")

    @cached_property
    def _compiled(self) -> tuple[list[str | None], Lookup, Lookup]:
        allow, block, only = self._lists()
        reasons = [None] * len(allow) + [f"blocked:{name}" for name, _ in block]
        return reasons, _compile(allow + block), _compile(only)

    def _lists(self) -> tuple[Lists, Lists, Lists]:
        return _named(self.allow), _named(self.block, self.categories), _named(self.only)


def _named(addresses: Names, categories: Names = ()) -> Lists:
    """Each file of the lists, under the name that the ledger knows it by."""
    wanted = {category.lower() for category in categories}
    offered: set[str] = set()
    lists: Lists = []
    for files in map(files_at, addresses):
        ut1 = [(f.key.parts[-2], f) for f in files if _UT1_FILE.fullmatch(str(f.key))]
        offered |= {name.lower() for name, _ in ut1}
        chosen = [(name, file) for name, file in ut1 if not wanted or name.lower() in wanted]
        lists += chosen if ut1 else [(file.name, file) for file in files]
    if missing := wanted - offered:
        problem = f"The lists have no category '{min(missing)}'"
    elif not wanted and _UT1_HARMLESS in offered and len(offered) > 1:
        problem = "UT1 lists harmless sites too, so choose `categories`"
    else:
        return lists
    raise CrawlsiftError(f"{problem}. They have: {', '.join(sorted(offered)) or 'none'}.")


def _compile(lists: Lists) -> Lookup:
    def build() -> Lookup:
        return Lookup.of([_hashes(file) for _, file in lists] or [np.empty(0, np.uint64)])

    key = f"{_VERSION} {[(file.sha256, file.is_a(*TABLES)) for _, file in lists]}"
    return Lookup(*cached_arrays("blocklists", key, build))


def _hashes(file: UserFile) -> Hashes:
    hashes, skipped, first = array("Q"), 0, 0
    read, header = (row_entries, 1) if file.is_a(*TABLES) else (line_entries, 0)
    with reading(file):
        for number, entries in enumerate(map(read, text_of(file)), 1):
            if entries is not None:
                hashes.extend(entries)
            elif number != header:
                skipped, first = skipped + 1, first or number
        problem = f"{skipped:,} of its lines hold no domain or URL, the first being line {first}"
        if skipped > len(hashes):
            raise CrawlsiftError(problem)
    if skipped or not hashes:
        logging.getLogger(__name__).warning("%s: %s.", file.key, problem if skipped else "empty")
    return np.frombuffer(hashes, np.uint64)
