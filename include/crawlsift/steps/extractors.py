"""The choice of who finds a page's main text."""

from importlib.metadata import version
from typing import Literal

from crawlsift.settings import Settings


class Extractor(Settings):
    name: Literal["trafilatura", "resiliparse"] = "resiliparse"
    favour_precision: bool = False
    """For trafilatura: when in doubt, leave text out."""
    comments: bool = True
    """For trafilatura: keep readers' comments."""

    def __call__(self, html: bytes) -> str:
        """The main text of a page in valid UTF-8, or "" if it has none."""
        if self.name == "trafilatura":
            import trafilatura

            text = trafilatura.extract(
                html.decode(), favor_precision=self.favour_precision, include_comments=self.comments
            )
            return text or ""

        from resiliparse.extract.html2text import extract_plain_text

        return extract_plain_text(html.decode(), main_content=True)

    def models(self) -> dict[str, str]:
        return {self.name: version(self.name)}
