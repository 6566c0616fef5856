"""What a page's text looks like before the model chooses among its lines, and the kernels' sums."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from crawlsift.algorithms.main_text.extract import shipped_weights
from crawlsift.algorithms.main_text.features import END, FIRST, PARENT, describe
from crawlsift.algorithms.main_text.layout import lay_out
from crawlsift.algorithms.main_text.network import score
from crawlsift.algorithms.main_text.selection import select
from crawlsift.steps.extractors import Extractor


def text_of(html, chances=None, extractor="crawlsift"):
    with Extractor(name=extractor).parse(html.encode()) as document:
        layout = lay_out(document)
    ones = np.ones(len(layout.lines) - 1, np.float32)
    chances = ones if chances is None else np.array(chances, np.float32)
    return select(layout, chances, ones).tobytes().decode()


TEX = '<annotation encoding="application/x-tex"> x^2 </annotation>'
MATHML = f"<math><semantics><msup><mi>x</mi><mn>2</mn></msup>{TEX}</semantics></math>"
PICTURE = '<img class="mwe-math-fallback-image-inline" alt="x^2">'


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h1>A</h1><p>b<p>c<ul><li>d<li>e</ul>f<br><br>g", "A\nb\nc\nd\ne\nf\ng"),
        ("<p>  one \n\t two&nbsp;three <b> four </b> </p>", "one two three four"),
        ("<p>un<b>believ</b>able <i>and</i> <i>so</i></p>", "unbelievable and so"),
        ("<p><span>T</span><span>he</span> H<sub>2</sub>O</p>", "The H2O"),
        ("<a>Home</a><a>About</a> <span>5</span><span>G</span>", "Home About 5G"),
        ("<p>a &lt;b&gt; &amp;amp; &#x4e2d;</p>", "a <b> &amp; 中"),
        ("<p>hy&shy;phen\u200bated\x01\x00</p>", "hyphenated"),
        ("<p>\u3000\u3000中<b>文</b>，  \n  没有<a>空</a>\n<a>格</a></p>", "中文，没有空格"),
        ("<p>中文\nand\n한국어\n띄어쓰기 你 好</p>", "中文 and 한국어 띄어쓰기 你 好"),
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>字", "漢字"),
        ("<pre>\n\n  if x:\n\t<b>y</b>\n\n  z \n</pre>end", "  if x:\n\ty\n\n  z\nend"),
        ("<pre><div>a</div><div>  b</div>c<br>d</pre><pre> \n</pre>", "a\n  b\nc\nd"),
        ("<div>\n <pre><div>\n <b>a</b></div>\n\n<div>  <b>b</b></div></pre>", " a\n\n\n  b"),
        ("<a>a</a><div hidden>x</div> <a>b</a><br hidden>\n<a>c</a>", "a b c"),
        ("<pre><span>new</span><span>Map</span></pre>", "newMap"),
        ("<code><span>new</span><span>Map</span></code>", "newMap"),
        ("<table><tr><th>a<th>b<tr><td><p>c</p><td>d<br>e</table>", "a | b\nc | d e"),
        ("<table><tr><td>a<td><td>c<td><tr><td>d</table>", "a | | c\nd"),
        (f"<table><tr><td>a<style>{'b{}' * 300}</style><td>c</table>", "a | c"),
        ("<table><tr><td colspan=999999999>a<td>b</table>", "a | b"),
        ("<table><tr><td>menu<td><h2>Title</h2><p>text</table>", "menu\nTitle\ntext"),
        (f"So {MATHML}.", "So $x^2$."),
        (f'<span class="katex">{MATHML}<span class="katex-html">x2</span></span>', "$x^2$"),
        (f'<span style="display: none">{MATHML}</span>{PICTURE}', "$x^2$"),
        (f"{MATHML} {PICTURE}", "$x^2$"),
        ('<span class="MathJax_Preview">x2</span><script type="math/tex">x^2</script>', "$x^2$"),
        ('<p><span class="MathJax">x2</span><script type="math/tex">x^2</script>', "$x^2$"),
        ('<math alttext="y"><mi>z</mi></math> <math><mi>z</mi></math>', "$y$ z"),
        ('<img class="latex" alt="y"><img class="photo" alt="z">', "$y$"),
        ('<p class="hidden md:block">shown</p><p class="overflow-hidden">too', "shown\ntoo"),
        ('<div style="visibility:hidden"><h1>Until scripts run</h1></div>', "Until scripts run"),
        ("<p></p><frameset><frame></frameset>", ""),
        ("", ""),
    ],
)
def test_text_is_laid_out_as_a_reader_sees_it(html, text):
    assert text_of(html) == text


@pytest.mark.parametrize(
    "unseen",
    [
        "<p hidden>x</p>",
        '<p style="color:red; DISPLAY : none">x</p>',
        '<div style="visibility:hidden"><h1>x</h1></div>',
        '<span class="a sr-only">x</span>',
        '<p class="d-none">x</p>',
        "<dialog>x</dialog>",
        "<script>x</script><style>x</style><template>x</template><!-- x --><?x x?>",
        "<svg><text>x</text></svg><select><option>x</select><textarea>x</textarea>",
    ],
)
def test_what_a_reader_cannot_see_is_left_out(unseen):
    assert text_of(f"<p>before</p>{unseen}<p>after</p>") == "before\nafter"


def test_a_page_that_the_model_is_unsure_of_keeps_more():
    assert text_of("<p><a>a</a><p>b<p>c<p>d", [0.99, 0.99, 0.99, 0.3]) == "a\nb\nc"
    assert text_of("<p><a>a</a><p>b<p>c<p>d", [0.01, 0.01, 0.01, 0.3]) == "d"


def test_only_a_page_with_furniture_can_have_no_main_text():
    assert text_of("<p>a<p><a>b</a>", [0.05, 0.05]) == ""
    assert text_of("<p>a<p>b", [0.05, 0.05]) == "a\nb"
    assert text_of("<p>a<p>b<p>c", [0.99, 0.2, 0.05]) == "a\nb"


SHOWN = "a b blockquote br div font h1 li my-tag p pre span table td th tr ul"
UNSEEN = "frameset img math option script select svg template textarea title"
WORDS = ["word", "Word.", " ", "\n", "中", "😀", "12", "&amp;", "<!--c-->"]


def soups(tags, more=()):
    marks = [form.format(tag) for tag in tags.split() for form in ("<{}>", "</{}>", "<{} id=ab>")]
    pieces = st.sampled_from(WORDS) | st.sampled_from([*marks, *more])
    return st.lists(pieces, min_size=10, max_size=80).map("".join)


@given(soups(SHOWN))
def test_no_character_is_lost_or_moved(html):
    whole = LexborHTMLParser(html).body.text()
    assert "".join(text_of(html).replace("|", "").split()) == "".join(whole.split())


@given(soups(SHOWN, ["\n  "] * 20))
def test_passing_over_indentation_changes_no_text(html):
    assert text_of(html) == text_of(html, extractor="trafilatura")


RAW = "<script> <STYLE> </script> </ScRiPt </style> </strong> <!-- --> < /script> </s > word <p>"


@given(st.lists(st.sampled_from(RAW.split()) | st.integers(1, 1500).map("x".__mul__), max_size=40))
def test_passing_over_long_scripts_and_styles_loses_and_leaks_nothing(pieces):
    html = "<p>" + "".join(pieces)
    tree = LexborHTMLParser(html)
    tree.strip_tags(["script", "style"])
    assert "".join(text_of(html).split()) == "".join(tree.body.text().split())


def test_a_long_formula_is_not_passed_over():
    formula = "+".join(["x"] * 3000)
    assert text_of(f'<p><script type="math/tex">{formula}</script>') == f"${formula}$"


@given(soups(f"{SHOWN} {UNSEEN}", ["\0", "<p hidden>", MATHML, PICTURE, "<", "<!"]))
def test_any_soup_makes_a_tree_whose_lines_all_get_a_chance(html):
    with Extractor().parse(html.encode()) as document:
        layout = lay_out(document)
        if not len(layout.text):
            assert len(layout.lines) == 1
            return
        page = describe(document, layout)
    assert all(start + 1 < end for start, end in pairwise(layout.lines["start"]))
    tree, parents = page.tree, page.tree[page.tree[:, PARENT]]
    assert (tree[1:, PARENT] < np.arange(1, len(tree))).all()
    assert (parents[:, FIRST] <= tree[:, FIRST]).all()
    assert (tree[:, END] <= parents[:, END]).all()
    assert page.tokens["bag"].min() >= 0
    assert page.tokens["bag"].max() < 2 * len(tree)
    chances = score(page, shipped_weights())
    assert ((chances >= 0) & (chances <= 1)).all()


def test_a_word_that_resets_a_lines_hash_takes_no_more_tokens_than_another():
    def tokens(word):
        with Extractor().parse(f"{word} ".encode() * 40) as document:
            return len(describe(document, lay_out(document)).tokens)

    assert tokens("aqrolwc") == tokens("another")
