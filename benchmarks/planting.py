"""Real texts, edited copies of them, and their exact similarity, without any of crawlsift."""

import json
import re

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


def pieces_of(text):
    """Each token, with the spaces and punctuation after it."""
    return _PIECE.findall(text)


def shingles(text):
    tokens = _TOKEN.findall(text.lower())
    return set(zip(*(tokens[at:] for at in range(WIDTH)), strict=False))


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


def write_rows(path, texts):
    """As JSON Lines, where a text's id is its number."""
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts):
            print(json.dumps({"id": str(number), "text": text}, ensure_ascii=False), file=file)
    return path
