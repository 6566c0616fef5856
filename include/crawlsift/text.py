"""The default recipe's extraction and masking, for one page or text at a time."""

import pyarrow as pa

from crawlsift.algorithms.charset import to_utf8
from crawlsift.errors import BadPageError
from crawlsift.steps.extractors import Extractor
from crawlsift.steps.pii import Pii

_EXTRACTOR, _PII = Extractor(), Pii()


def extract_text(html: bytes | str) -> str:
    """A page's main text. It is empty if there is none, or the page is past a limit."""
    try:
        return _EXTRACTOR(_utf8(html) if isinstance(html, str) else to_utf8(html))
    except BadPageError:
        return ""


def mask_pii(text: str) -> str:
    """The text with personal details replaced by constant masks."""
    return str(_PII.mask(pa.array([_utf8(text)], pa.string()))[0].as_py())


def _utf8(text: str) -> bytes:
    return text.encode(errors="replace")
