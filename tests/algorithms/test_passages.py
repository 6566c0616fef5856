import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.cutting import union, without
from crawlsift.algorithms.measures.marks import marks_with
from crawlsift.algorithms.passages import OFF, Lengths, find_passages


def found(text, sentences=OFF, line_bytes=OFF, tokens=OFF):
    lengths = Lengths(sentences, line_bytes, tokens)
    rows, _ = find_passages(Texts.of(pa.array([text])), lengths, marks_with(()))
    return [(key, text.encode()[start:stop].decode().strip()) for key, start, stop in rows.tolist()]


def passages(text, **lengths):
    return [passage for _, passage in found(text, **lengths)]


@pytest.mark.parametrize(
    ("space", "sentences"),
    [
        (" ", ["It costs 3.14 at a.com today.", "“Is that so?”", "Dr. J. (the one) said yes!"]),
        ("", ["今天下雨了。", "他说：“我不去了！”", "“那就明天吧。”", "价格是3.5元？"]),
    ],
)
def test_sentences_take_their_own_punctuation(space, sentences):
    assert passages(space.join(sentences), sentences=1) == sentences


def test_a_run_crosses_lines_and_headings_but_starts_with_a_sentence():
    text = "Title\nOne is here.\n\nA heading\nTwo is here. Three is here.\nFour is here. Tail"
    assert passages(text, sentences=3) == [
        "One is here.\n\nA heading\nTwo is here. Three is here.",
        "Two is here. Three is here.\nFour is here.",
    ]


@pytest.mark.parametrize(
    "line",
    [
        "    Indented words are here.",
        "A cell is here. | Another cell is here.",
        "# A comment is here.",
        "total = compute(a, b); print the sum.",
        "```\nFenced words are here.\n```",
    ],
)
def test_no_passage_touches_or_crosses_code_or_a_table(line):
    text = f"One is here.\n{line}\nTwo is here."
    assert passages(text, sentences=2) == []
    assert set(passages(text, sentences=1, line_bytes=5, tokens=3)) == {
        "One is here.",
        "Two is here.",
    }


def test_case_and_spacing_do_not_change_a_passage_but_a_word_does():
    (one, _), (two, _), (three, _) = found("A b, c. a  B c! A b d.", sentences=1)
    assert one == two != three


def test_token_runs_ignore_sentences():
    assert passages("a b. c\n中文", tokens=3) == ["a b. c", "b. c\n中", "c\n中文"]


@given(st.text("ab 中。.\n“”|`", max_size=200) | st.text(), st.integers(1, 3), st.integers(1, 5))
def test_any_text_gives_passages_that_can_be_cut(text, sentences, tokens):
    assert all(passages(text, sentences=sentences, line_bytes=10, tokens=tokens))


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 9))))
def test_a_union_covers_the_same_bytes_without_overlap(ranges):
    starts, lengths = np.array(ranges, np.int64).reshape(-1, 2).T
    joined = union(starts, starts + lengths)
    assert [at for row in joined for at in range(*row)] == sorted(
        {at for start, length in ranges for at in range(start, start + length)}
    )
    assert (np.diff(joined.ravel()) > 0).all()


@pytest.mark.parametrize(
    ("marked", "expected"),
    [
        ("A.< B.> C.", "A. C."),
        ("A.\n<B.>\nC.", "A.\nC."),
        ("A.\n\n<B.>\nC.", "A.\n\nC."),
        ("A.< B.\nC.> D.", "A.\nD."),
        ("A.\n<B.> C.", "A.\nC."),
        ("<A.>\n<B.>\nC.\n<D.>", "C."),
        ("甲。<乙。>丙。", "甲。丙。"),
        ("  code\n<A.>\n    more", "  code\n    more"),
        ("<A.>", ""),
    ],
)
def test_a_gap_closes_without_joining_lines_or_losing_indentation(marked, expected):
    pieces = marked.replace(">", "<").encode().split(b"<")
    edges = np.cumsum([*map(len, pieces)])[:-1].reshape(-1, 2)
    assert without(b"".join(pieces), edges.tolist()).decode() == expected
