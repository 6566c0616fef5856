"""Rows that meet different fates, for the tests of `sift`."""

from crawlsift import extract_text
from processes import ROOT

EMAIL = "baker.jo@mailbox.org"


def _page(name):
    body = (ROOT / f"include/crawlsift/sample/pages/{name}.html").read_text()
    body = body.replace("</p>", f" Write to {EMAIL} with any questions.</p>", 1)
    return f"<html><head></head><body><article>{body}</article></body></html>"


PAGE = _page("bread")
_PAGES = ("bread", "cheap-flights", "tea", "coming-soon", "tides", "cheap-watches")
_TEXTS = [*(extract_text(_page(name)) for name in _PAGES), f"Ask {EMAIL}.", " ", None]
ROWS = [
    {"id": f"row-{number}", "url": f"https://example.org/{number}?by={EMAIL}", "text": text}
    for number, text in enumerate(_TEXTS)
]
