import numpy as np
import pytest

from crawlsift.algorithms.main_text.extract import weights_of
from crawlsift.algorithms.main_text.network import score
from training.corpus import Page, snippet_f1, token_f1
from training.examples import examples_of
from training.labels import align, find_snippets

STORY = "The river rises in the hills, and flows for two hundred miles before it meets the sea."


def page(number):
    posts = "".join(f"<div><h2>Part {n}</h2><p>{STORY} {n}<p>So {n}.</div>" for n in range(number))
    html = f"<nav><ul><li><a>Home</a><li><a>News</a></ul></nav><main>{posts}</main><p>Legal"
    text = "".join(f"Part {n}\n{STORY} {n}\nSo {n}.\n" for n in range(number))
    return Page("wcxb", f"https://site{number}.org/", html.encode(), text)


def test_scores_count_han_characters_and_snippets():
    assert token_f1("中文 Text", "中 text 国 语") == pytest.approx(4 / 7)
    judged = Page("snippets", "", b"", wanted=("a b", "c"), unwanted=("d", "e"))
    assert snippet_f1([(judged, "a\n b d")]) == 0.5


def test_hosts_of_one_site_share_a_fold():
    pages = [Page("wcxb", f"https://{host}.example.co.uk/", b"") for host in "abcdefgh"]
    assert len({page.fold(5) for page in pages}) == 1


def test_a_heading_is_labelled_rather_than_the_same_words_in_a_menu():
    lines = ["Rivers", "Lakes", "Seas", "Hills", "Towns", "Rivers", STORY, "The sea"]
    assert align(lines, f"Rivers\n{STORY}").tolist() == [0, 0, 0, 0, 0, 1, 1, 0]
    assert find_snippets(lines, ["Rivers", "absent", "miles  before"]) == [[0, 5], [6]]


def test_the_kernel_computes_the_network_that_was_trained():
    torch = pytest.importorskip("torch")
    from training.batches import arrays_of, batch_of
    from training.network import Network, chance_of

    examples = [example for number in (1, 4, 9) for example in examples_of(page(number))]
    vocabulary = np.unique(examples[0].features.tokens["id"])
    torch.manual_seed(0)
    network = Network(len(vocabulary) + 1, rounds=2).requires_grad_(False)
    for parameter in network.parameters():
        parameter.normal_(0, 0.12)
    weights = weights_of(network.arrays() | {"vocabulary": vocabulary})

    expected = chance_of(network(batch_of([arrays_of(e, weights.rows) for e in examples]))[-1])
    found = np.concatenate([score(example.features, weights) for example in examples])
    assert found.std() > 0.01
    np.testing.assert_allclose(found, expected, atol=1e-4)
