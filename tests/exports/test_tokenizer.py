import json
import pickle

import numpy as np
import pyarrow as pa
import pytest
import tokenizers

from crawlsift import CrawlsiftError, load_tokenizer
from crawlsift.errors import TransientError
from crawlsift.storage.sources import open_store
from small_tokenizers import END, byte_pairs, saved, unigrams, words


def documents(tokenizer, texts):
    ids, lengths = tokenizer.encode(texts)
    return [each.tolist() for each in np.split(ids, np.cumsum(lengths)[:-1])]


def test_each_document_has_the_librarys_ids_and_then_ends(tmp_path):
    plain, texts = byte_pairs().compile(), [f"w{n} 中文 é\n\0" * (n % 4) for n in range(600)]
    tokenizer = pickle.loads(pickle.dumps(load_tokenizer(saved(byte_pairs(), tmp_path))))

    expected = [[*plain.encode(text).ids, plain.token_to_id(END)] for text in texts]
    assert documents(tokenizer, texts) == documents(tokenizer, pa.array(texts)) == expected
    assert len(tokenizer.encode([]).ids) == 0


@pytest.mark.parametrize(("size", "dtype"), [(65_536, "uint16"), (65_537, "int32")])
def test_the_type_fits_the_largest_id(size, dtype, tmp_path):
    tokenizer = load_tokenizer(saved(words(size), tmp_path))

    ids = tokenizer.encode(["w7"]).ids
    assert (ids.tolist(), ids.dtype, tokenizer.facts.vocabulary_size) == (
        [7, size - 1],
        dtype,
        size,
    )


def test_an_added_token_counts_towards_the_vocabulary_and_is_found_unless_special(tmp_path):
    definition = words(65_536)
    definition.add_tokens(["<plain>"])
    definition.add_special_tokens(["<pad>"])
    tokenizer = load_tokenizer(saved(definition, tmp_path))

    assert tokenizer.facts.vocabulary_size == 65_538
    assert documents(tokenizer, ["w1 <plain> <pad>"]) == [[1, 65_536, 65_534, 65_535]]


@pytest.mark.parametrize("make", [byte_pairs, unigrams, lambda: words(9)])
@pytest.mark.parametrize("spelling", [END, "＜end＞"])
def test_a_special_tokens_spelling_stays_text(make, spelling, tmp_path):
    definition = make()
    definition.normalizer = tokenizers.normalizers.NFKC()
    end = definition.compile().token_to_id(END)
    assert definition.compile().encode(spelling, encode_special_tokens=True).ids == [end]

    (ids,) = documents(load_tokenizer(saved(definition, tmp_path)), [spelling])

    assert len(ids) > 1
    assert ids.index(end) == len(ids) - 1


def test_nothing_in_the_file_cuts_pads_wraps_or_varies_a_text(tmp_path):
    eager = byte_pairs(dropout=0.5)
    eager.truncation, eager.padding = tokenizers.Truncation(4), tokenizers.Padding(length=900)
    eager.post_processor = tokenizers.processors.TemplateProcessing([{"ids": [5]}, {"seq": "A"}])
    texts = ["w12 w34 w56 " * 30, "w"]

    plain = load_tokenizer(saved(byte_pairs(), tmp_path / "plain"))
    assert documents(load_tokenizer(saved(eager, tmp_path)), texts) == documents(plain, texts)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("tokenizer_config.json", {"eos_token": {"content": END}}),
        ("special_tokens_map.json", {"eos_token": END}),
        ("config.json", {"eos_token_id": 8}),
    ],
)
def test_the_end_of_text_token_comes_from_the_files_beside(file, content, tmp_path):
    (saved(words(9), tmp_path, eos_token=None) / file).write_text(json.dumps(content))

    assert load_tokenizer(tmp_path / "tokenizer.json").facts.end_of_text_id == 8


def test_the_end_of_text_token_is_never_guessed(tmp_path):
    (saved(words(9), tmp_path, eos_token=None) / "config.json").write_text('{"eos_token_id":[7,8]}')

    with pytest.raises(CrawlsiftError, match=f"--end-of-text .* special tokens are: {END}"):
        load_tokenizer(tmp_path)
    with pytest.raises(CrawlsiftError, match="'</s>' is not a special token"):
        load_tokenizer(tmp_path, "</s>")
    assert load_tokenizer(tmp_path, END).facts.end_of_text_id == 8


def test_a_file_or_folder_in_s3_is_the_same_tokenizer(bucket, tmp_path):
    for file in saved(byte_pairs(), tmp_path / "mine").iterdir():
        open_store(bucket).put(f"mine/{file.name}", file.read_bytes())

    local = load_tokenizer(tmp_path / "mine")
    assert load_tokenizer(f"{bucket}/mine/") == local
    assert load_tokenizer(f"{bucket}/mine/tokenizer.json") == local


def test_the_wrong_file_is_named(tmp_path):
    with pytest.raises(CrawlsiftError, match=r"no tokenizer at .*/tokenizer\.json"):
        load_tokenizer(tmp_path)
    with pytest.raises(CrawlsiftError, match=r"Cannot use .*_config.json as a tokenizer"):
        load_tokenizer(saved(words(9), tmp_path) / "tokenizer_config.json")


@pytest.mark.servers
@pytest.mark.parametrize(
    ("name", "size", "end"),
    [("gpt2", 50_257, "<|endoftext|>"), ("FacebookAI/xlm-roberta-base", 250_002, "</s>")],
)
def test_a_tokenizer_by_its_name_on_the_hub(name, size, end):
    try:
        tokenizer = load_tokenizer(name)
    except TransientError:
        pytest.skip("the Hub is out of reach")

    (ids,) = documents(tokenizer, [f"Hello {end} world"])
    assert (tokenizer.facts.vocabulary_size, tokenizer.end_of_text) == (size, end)
    assert ids.count(tokenizer.facts.end_of_text_id) == 1
    assert tokenizer.decode(ids) == f"Hello {end} world{end}"
