"""The runs of a benchmark's tokens that no other text would share by chance."""

import string
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from crawlsift.algorithms.phrases import Spans, tokens_of

# Tokens are weighed in twentieths of a word. Unrelated texts often count 1, 2, 3 alike, and a
# Chinese word has 1.6 characters on average.
_WORD, _CHARACTER, _DIGIT = 20, 12, 5


def comparable(texts: pa.StringArray) -> pa.StringArray:
    """Each digit becomes a token, so that `1,000km`, `1 000 km` and `１０００ km` are alike."""
    plain = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "\N{SOFT HYPHEN}", "")
    return pc.replace_substring_regex(plain, "[0-9]", r" \0 ")


def quotable_spans(texts: Sequence[str], words: int, min_words: int) -> Spans:
    """Every run of `words` within a text, and the whole of a shorter text of `min_words`."""
    texts = comparable(
        pa.array([text.encode(errors="replace") for text in texts], pa.string())
    ).to_pylist()
    tokens, text_starts, text_ends = Spans.whole(texts)
    characters = set().union(*texts) - set(string.printable)
    weights = np.full(len(tokens), _WORD)
    weights[np.isin(tokens, tokens_of(" ".join(characters)))] = _CHARACTER
    weights[np.isin(tokens, tokens_of(" ".join(string.digits)))] = _DIGIT
    before = np.append(0, weights.cumsum())

    ends = np.searchsorted(before, before[:-1] + words * _WORD)
    fits = ends <= np.repeat(text_ends, text_ends - text_starts)
    sizes = before[text_ends] - before[text_starts]
    short = (sizes >= min_words * _WORD) & (sizes < words * _WORD)
    return Spans(
        tokens,
        np.append(np.flatnonzero(fits), text_starts[short]),
        np.append(ends[fits], text_ends[short]),
    )
