import random
import tracemalloc

import pyarrow as pa

from crawlsift.algorithms.bare_words import PASSAGE_WORDS
from crawlsift.classifiers.sampling import balance, draw
from crawlsift.documents import DOCUMENTS


def page(number, language="en", domain=None, words=3 * PASSAGE_WORDS):
    """Each of its words is the page's name, or one of a few fillers."""
    name = "".join(chr(ord("a") + int(digit)) for digit in str(number))
    text = " ".join(random.Random(number).choices([name, "x", "y", "z"], k=words))
    return {"text": text, "language": language, "domain": domain, "url": f"/{number}"}


def sample(pages, most=10_000, seed=0):
    return draw([pa.RecordBatch.from_pylist(pages, DOCUMENTS)], most, seed, good=True)


def names(passages):
    return {word for passage in passages for word in passage.text.split()} - {b"x", b"y", b"z"}


CRAWL = sample([page(number) for number in range(1000, 1200)])


def test_the_sample_depends_on_the_seed_and_not_on_order_or_copies():
    pages = [page(number) for number in range(200)]
    assert sample(pages, 50) == sample(pages[::-1] * 2, 50)
    assert names(sample(pages, 50)["en"]) != names(sample(pages, 50, seed=1)["en"])


def test_a_large_language_does_not_crowd_out_a_small_one():
    drawn = sample([page(n) for n in range(500)] + [page(n, "zh") for n in range(10)], 100)
    assert {language: len(own) for language, own in drawn.items()} == {"en": 70, "zh": 30}


def test_memory_does_not_grow_with_the_input():
    def peak(batches):
        pages = ([page(50 * batch + n) for n in range(50)] for batch in range(batches))
        tracemalloc.start()
        draw((pa.RecordBatch.from_pylist(own, DOCUMENTS) for own in pages), 200, 0, good=True)
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(40) < 1.5 * peak(4)


def test_each_language_has_as_many_passages_on_both_sides_and_all_of_one_length():
    pages = [
        page(n, words=words)
        for n, words in enumerate([PASSAGE_WORDS - 1, 10 * PASSAGE_WORDS + 7] * 12)
    ]
    examples = balance(sample(pages + [page(n, "zh") for n in range(100)]), CRAWL)
    good, crawl = examples["en"]
    assert list(examples) == ["en"]
    assert [*map(len, good)] == [*map(len, crawl)] == [99, 33]
    assert {len(p.text.split()) for part in (*good, *crawl) for p in part} == {PASSAGE_WORDS}


def test_whole_domains_are_held_out():
    good = sample([page(number, domain=f"site{number % 20}.org") for number in range(100)])
    training, held_out = balance(good, CRAWL)["en"].good
    assert len({passage.domain for passage in held_out}) == 4
    assert not {p.domain for p in training} & {p.domain for p in held_out}


def test_text_from_a_single_domain_is_held_out_by_document():
    good = sample([page(number, domain="wikipedia.org") for number in range(100)])
    training, held_out = balance(good, CRAWL)["en"].good
    assert len(names(held_out)) == 20
    assert not names(training) & names(held_out)


def test_a_copy_of_good_text_in_the_crawl_is_not_held_against_it():
    pages = [page(number) for number in range(100)]
    good, crawl = balance(sample(pages), sample([page(n) for n in range(200)]))["en"]
    assert not names(good.training + good.held_out) & names(crawl.training + crawl.held_out)
