"""The choice of who finds a page's main text, and the limits that bound what a page can cost."""

import hashlib
from contextlib import AbstractContextManager
from importlib.metadata import version
from typing import TYPE_CHECKING, Literal

from pydantic import PositiveInt

from crawlsift.algorithms.main_text import MODEL
from crawlsift.settings import Settings

if TYPE_CHECKING:
    from crawlsift.algorithms.main_text.parser import Document

_MAX_NODES = {"crawlsift": 500_000, "resiliparse": 500_000, "trafilatura": 500_000}
_MAX_TEXT_BYTES = 64 << 20


class Extractor(Settings):
    name: Literal["crawlsift", "trafilatura", "resiliparse"] = "crawlsift"
    max_depth: PositiveInt = 4096
    """Elements inside one another."""
    max_nodes: PositiveInt | None = None
    """Tags, attributes and runs of text. Unset, it is what the extractor does in under a second."""
    max_steps: PositiveInt = 100_000_000
    """The parser's work, which unclosed tags and long lists of attributes multiply."""
    favour_precision: bool = False
    """For trafilatura: when in doubt, leave text out."""
    comments: bool = True
    """For trafilatura: keep readers' comments."""

    def __call__(self, html: bytes) -> str:
        """The main text of a page in valid UTF-8, or "". Raises BadPageError past a limit."""
        with self.parse(html) as document:
            if self.name == "crawlsift":
                from crawlsift.algorithms.main_text.extract import main_text, shipped_weights

                return main_text(document, shipped_weights())
        if self.name == "trafilatura":
            import trafilatura

            text = trafilatura.extract(
                html.decode(), favor_precision=self.favour_precision, include_comments=self.comments
            )
            return text or ""

        from resiliparse.extract.html2text import extract_plain_text

        return extract_plain_text(html.decode(), main_content=True)

    def parse(self, html: bytes) -> AbstractContextManager["Document"]:
        """The other extractors parse again for themselves, but only what has passed here."""
        from crawlsift.algorithms.main_text.parser import Limits, parse

        nodes = self.max_nodes or _MAX_NODES[self.name]
        return parse(html, Limits(self.max_depth, nodes, self.max_steps, _MAX_TEXT_BYTES))

    def models(self) -> dict[str, str]:
        if self.name == "crawlsift":
            return {"main_text": hashlib.sha256(MODEL.read_bytes()).hexdigest()}
        return {self.name: version(self.name)}
