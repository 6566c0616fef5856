"""WARCs of any size from the real pages: two thirds distinct, and a third near-copies of those.

A page is varied by swapping neighbouring words, or Han characters, in its text. Its markup, length
and vocabulary stay as they were, and so does what it repeats, which is what the filters judge.
"""

import re
import sys
from itertools import count
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from isal import igzip

from crawlsift.formats import Html, read_records

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from archives import response

COPIES = 1 / 3
SITES = 20_000
_EDITS = 0.01
"""The share of pairs that a copy has the other way round, which leaves it about 0.95 alike."""
_NOT_TEXT = rb"(?i:<script.*?</script|<style.*?</style)|<[^>]*>|&\w+;"
_WORD = rb"(?:[A-Za-z]|[\xc3-\xd1].)++"
_HAN = rb"[\xe4-\xe9].."
_PAIR = re.compile(rb"%b|(%b)( )(%b)|(%b)(%b)" % (_NOT_TEXT, _WORD, _WORD, _HAN, _HAN), re.DOTALL)


class Page:
    def __init__(self, record):
        self.path = urlsplit(record.columns["url"]).path
        self._html = np.frombuffer(record.content.utf8, np.uint8)
        found = [each for each in _PAIR.finditer(record.content.utf8) if each.lastindex]
        swapped = b"".join(part for each in found for part in each.groups(b"")[::-1])
        self._swapped = np.frombuffer(swapped, np.uint8)
        self._places = np.array([at for each in found for at in range(*each.span())], np.int32)
        numbers = {}
        pairs = [numbers.setdefault(each[0], len(numbers)) for each in found]
        self._pair_at = np.repeat(np.array(pairs, np.int32), [len(each[0]) for each in found])
        self._pairs = len(numbers)

    def varied(self, seed, editor=None):
        """The same for the same seed, but for the few edits that an editor draws."""
        is_swapped = np.random.default_rng(seed).random(self._pairs) < 0.5
        if editor:
            is_swapped ^= editor.random(self._pairs) < _EDITS
        html, chosen = self._html.copy(), is_swapped[self._pair_at]
        html[self._places[chosen]] = self._swapped[chosen]
        return html.tobytes()


def records(data):
    """Without end, each gzipped. A copy is of any page before it, so every prefix has its third."""
    pages = [
        Page(record)
        for path in sorted(Path(data, "pages").iterdir())
        for record in read_records(path, 10 << 20)
        if isinstance(record.content, Html)
    ]
    random, originals = np.random.default_rng(0), 0
    order = random.permutation(len(pages))
    for number in count():
        is_copy = originals and random.random() < COPIES
        seed = random.integers(originals) if is_copy else originals
        originals += not is_copy
        page = pages[order[seed % len(pages)]]
        # A few sites are large and most are small.
        url = f"https://site-{int(SITES ** random.random())}.org/{number}{page.path}"
        yield igzip.compress(response(url, page.varied(seed, is_copy and random)), 1, mtime=0)


def warcs(data, folder, files, size=1 << 30):
    """Their paths. They are made once, and fewer are the first of more."""
    paths = [Path(folder, f"warcs-{size}", f"{number:05}.warc.gz") for number in range(files)]
    if not paths[-1].exists():
        paths[0].parent.mkdir(parents=True, exist_ok=True)
        draft, stream = paths[0].with_name(".draft"), records(data)
        for path in paths:
            with draft.open("wb") as file:
                while file.tell() < size:
                    file.write(next(stream))
            draft.replace(path)
    return paths
