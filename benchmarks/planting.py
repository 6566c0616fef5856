"""Real texts, edited copies of them, and their exact similarity, without any of crawlsift."""

import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from measuring import read_texts

SOURCES = {
    "English": ["text/web-en", "text/wikipedia-en", "gold/articles", "gold/wcxb"],
    "Chinese": ["text/web-zh", "text/wikipedia-zh"],
}
EDITS = ["substitutions", "deletions", "insertions", "truncation"]
WIDTH = 5

_TOKEN = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+")
_PIECE = re.compile(rf"(?:{_TOKEN.pattern})[\W_]*")


def real_texts(data, language):
    return [text for name in SOURCES[language] for text in read_texts(data, name) if text]


def real_words(data):
    """As frequent as they really are, so that texts made of them compress as real ones do."""
    return pa.array(re.findall(r"[A-Za-z]+", " ".join(read_texts(data, "text/web-en"))))


def random_texts(words, lengths, generator):
    offsets = np.r_[0, np.cumsum(lengths)].astype(np.int32)
    chosen = words.take(generator.integers(len(words), size=offsets[-1]))
    return pc.binary_join(pa.ListArray.from_arrays(offsets, chosen), " ")


def url(number):
    return f"https://site-{number * 7919 % 50_021}.org/articles/{number}"


def pieces_of(text):
    """Each token, with the spaces and punctuation after it."""
    return _PIECE.findall(text)


def windows(tokens):
    return zip(*(tokens[at:] for at in range(WIDTH)), strict=False)


def shingles(text):
    return set(windows(_TOKEN.findall(text.lower())))


def jaccard(one, other):
    one, other = shingles(one), shingles(other)
    return len(one & other) / len(one | other)


def edited(text, kind, similarity, random):
    """A copy of roughly this similarity. New tokens are drawn from the text itself."""
    pieces = pieces_of(text)
    if kind == "truncation":
        return "".join(pieces[: WIDTH - 1 + int(similarity * (len(pieces) - WIDTH + 1))])
    intact = 2 * similarity / (1 + similarity)
    shingles_changed = WIDTH if kind == "substitutions" else WIDTH - 0.5
    count = max(round(len(pieces) * (1 - intact ** (1 / shingles_changed))), 1)
    for place in random.sample(range(len(pieces)), count):
        old = pieces[place] if kind == "insertions" else ""
        pieces[place] = "" if kind == "deletions" else random.choice(pieces) + old
    return "".join(pieces)


def write_rows(path, texts, **columns):
    """As JSON Lines. A text's id is its number, and each column is a function of that."""
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            more = {name: column(number) for name, column in columns.items()}
            row = {"id": str(number), "text": text, **more}
            print(json.dumps(row, ensure_ascii=False), file=file)
    return path
