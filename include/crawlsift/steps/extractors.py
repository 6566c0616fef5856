"""The choice of who finds a page's main text, and the limits that bound what a page can cost."""

import re
from contextlib import AbstractContextManager
from html import unescape
from math import inf
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from crawlsift.algorithms.main_text import MODEL
from crawlsift.errors import BadPageError
from crawlsift.settings import Settings, library_version
from crawlsift.storage.sources import model_file

if TYPE_CHECKING:
    from crawlsift.algorithms.main_text.parser import Document

_MAX_TEXT_BYTES = 64 << 20
# The most that each library gets through in under a second, by the fields of `Burden`.
_BURDEN_REASONS = ("too_many_elements", "too_many_cells", "too_many_options", "too_much_nesting")
_MAX_BURDENS = {
    "trafilatura": (20_000, 100_000, 20_000, 200_000_000),
    "resiliparse": (150_000, inf, 6_000, 200_000_000),
}


class Extractor(Settings):
    name: Literal["crawlsift", "trafilatura", "resiliparse"] = "crawlsift"
    """`crawlsift`, `trafilatura`, or `resiliparse` in its main-content mode."""
    max_depth: PositiveInt = 4096
    """Elements inside one another."""
    max_nodes: PositiveInt = 500_000
    """Tags, attributes and runs of text."""
    max_steps: PositiveInt = 100_000_000
    """The parser's work, which unclosed tags and long lists of attributes multiply."""
    favour_precision: bool = False
    """For trafilatura: when in doubt, leave text out."""
    comments: bool = True
    """For trafilatura: keep readers' comments."""

    def __call__(self, html: bytes) -> str:
        """The main text of a page in valid UTF-8, or "". Raises BadPageError past a limit."""
        if self.name == "crawlsift":
            from crawlsift.algorithms.main_text.extract import main_text, shipped_weights

            with self.parse(html) as document:
                return main_text(document, shipped_weights())

        self._check_burden(html)
        if self.name == "trafilatura":
            import trafilatura

            text = trafilatura.extract(
                html.decode(), favor_precision=self.favour_precision, include_comments=self.comments
            )
            return text or ""

        from resiliparse.extract.html2text import extract_plain_text

        # These two grow when decoded, and its copy of lexbor would write them past its buffer.
        page = re.sub("&n[GL]t;", lambda entity: unescape(entity[0]), html.decode())
        return extract_plain_text(page, main_content=True)

    def parse(self, html: bytes) -> AbstractContextManager["Document"]:
        from crawlsift.algorithms.main_text.parser import Limits, parse

        limits = Limits(self.max_depth, self.max_nodes, self.max_steps, _MAX_TEXT_BYTES)
        # The other two parse a page themselves, and its indentation is part of their burden.
        return parse(html, limits, indents=self.name != "crawlsift")

    def models(self) -> dict[str, str]:
        if self.name == "crawlsift":
            return {"main_text": model_file(str(MODEL)).sha256}
        return {self.name: library_version(self.name)}

    def _check_burden(self, html: bytes) -> None:
        from crawlsift.algorithms.main_text.burden import burden_of

        with self.parse(html) as document:
            burden = burden_of(document)
        for reason, value, limit in zip(
            _BURDEN_REASONS, burden, _MAX_BURDENS[self.name], strict=True
        ):
            if value > limit:
                raise BadPageError(reason, value, limit)
