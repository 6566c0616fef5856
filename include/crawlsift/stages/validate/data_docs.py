"""Great Expectations' Data Docs for a result, as one page that can be published.

As rendered, the page loads scripts, styles and a tracking image from outside hosts, and
carries the time and random ids. Only its sections are kept, so it is safe to open and repeatable.
"""

from typing import Any

from great_expectations.render.renderer import ValidationResultsPageRenderer
from great_expectations.render.view import DefaultJinjaPageView
from selectolax.lexbor import LexborHTMLParser

_VIEW = DefaultJinjaPageView()
_PAGE = """\
<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>Validation: Data Docs</title>
<style>
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 56rem; margin: 2rem auto; padding: 0 1rem }
h5 { margin: 1.5rem 0 0; font-size: 1.1rem }
h6 { margin: 1rem 0 0; font-size: 1rem }
table { width: 100%; border-collapse: collapse }
th, td { padding: .3rem .5rem; border-bottom: 1px solid #8884; text-align: left }
th { font-size: .8rem; opacity: .7 }
th:first-child { width: 4rem }
th:last-child { width: 10rem }
i { font-style: normal; font-weight: bold }
.text-success::before { content: "✓"; color: #1a8f3c }
.text-danger::before, .text-warning::before { content: "✗"; color: #d92d20 }
</style>
<h1>Validation</h1>
<p>Great Expectations' verdict on what was measured in every row of the release and its ledger.</p>
"""


def data_docs(result: Any) -> str:
    rendered = _VIEW.render(ValidationResultsPageRenderer().render(result))
    page = LexborHTMLParser(rendered)
    for node in reversed(page.css("script, style, img, .collapse, [data-toggle=collapse]")):
        node.decompose()
    for node in page.css("*"):
        for attribute in node.attributes.keys() - {"class", "hidden"}:
            del node.attrs[attribute]
    return _PAGE + "".join(section.html or "" for section in page.css(".ge-section"))
