"""From text to a MinHash signature of 128 permutations over 5-token shingles.

    python signatures.py DATA

The peers take shingles and not text, so they get the quickest fair way to make them in Python.
"""

import re

import datasketch
import pyarrow as pa
from rensa import RMinHash

from crawlsift.algorithms.compiled import Texts
from crawlsift.algorithms.minhash import permutations, signatures
from crawlsift.algorithms.shingles import WORDS
from measuring import arguments, median_cpu, read_texts, show
from planting import WIDTH, windows

TOKENIZERS = {
    "web-en": str.split,
    "web-zh": re.compile(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+").findall,
}


def compare(texts, tokenize):
    def shingles(text):
        return list(map(" ".join, windows(tokenize(text.lower()))))

    def with_rensa():
        for text in texts:
            signature = RMinHash(128, 1)
            signature.update(shingles(text))
            signature.digest()

    def with_datasketch():
        datasketch.MinHash.bulk((map(str.encode, shingles(text)) for text in texts), num_perm=128)

    column = Texts.of(pa.array(texts))
    ours = median_cpu(lambda: signatures(column, WORDS, WIDTH, permutations(128)))
    peers = map(median_cpu, (with_rensa, with_datasketch))
    cells = [f"{1e6 * seconds / len(texts):.0f} ({seconds / ours:.0f}x)" for seconds in peers]
    return [f"{1e6 * ours / len(texts):.1f}", *cells]


def main(data):
    rows = [
        [name, *compare(read_texts(data, f"text/{name}"), tokenize)]
        for name, tokenize in TOKENIZERS.items()
    ]
    show("Text to signature, µs", ["Texts", "crawlsift", "rensa", "datasketch"], rows)


if __name__ == "__main__":
    main(**arguments(__doc__, "data"))
