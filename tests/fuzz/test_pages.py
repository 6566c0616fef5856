"""Whatever a page holds, it gives clean text or a reason."""

import re
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.main_text.burden import burden_of
from crawlsift.errors import BadPageError
from crawlsift.formats import Headers, Html
from crawlsift.steps.extractors import Extractor
from crawlsift.steps.opt_outs import OptOuts
from fuzz.pieces import HTML, briefly, jumbles


def verdict(html):
    try:
        OptOuts().check(Html(html.encode(), Headers()))
        return Extractor()(html.encode())
    except BadPageError as error:
        return error.reason


@briefly
@given(jumbles(HTML, 60))
def test_any_page_gives_printable_text_and_a_burden(html):
    with suppress(BadPageError), Extractor().parse(html.encode()) as document:
        assert not re.search(r"[\0-\x08\x0b-\x1f]|\s\Z", Extractor()(html.encode()))
        assert min(burden_of(document)) >= 0


@briefly
@given(jumbles(HTML, 60), st.integers(0, 200))
def test_where_the_parser_takes_its_breaks_changes_nothing(html, shift):
    assert verdict(" " * (1024 - shift) + html) == verdict(html)
