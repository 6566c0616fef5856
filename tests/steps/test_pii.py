import gzip
import json

import pyarrow as pa
import pytest
from pydantic import ValidationError

from crawlsift.steps.pii import Pii

TEXTS = pa.array(["a@example.com, b@example.com, 202-555-0143, 192.88.99.1", "Nothing.", None])
DOCUMENTS = pa.record_batch({"text": TEXTS})


def test_details_are_masked_and_tallied_by_kind():
    outcome = Pii()(DOCUMENTS)
    masked = ["[EMAIL], [EMAIL], [PHONE], [IP_ADDRESS]", "Nothing.", None]
    assert outcome.columns["text"].to_pylist() == Pii().mask(TEXTS).to_pylist() == masked
    assert outcome.tallies["masked_email"].tolist() == [2, 0, 0]
    assert outcome.tallies["masked_phone"].tolist() == [1, 0, 0]
    assert outcome.tallies["masked_card"].tolist() == [0, 0, 0]
    assert not outcome.rejections[0].rows.any()


def test_a_document_that_is_masked_whole_is_rejected():
    texts = ["Call " + "+12025550143" * 100, "a@example.com", "Ask a@example.com"]
    (rejection,) = Pii()(pa.record_batch({"text": texts})).rejections
    assert rejection.reason == "only_personal_details"
    assert rejection.rows.tolist() == [True, True, False]


@pytest.mark.parametrize("kinds", [["email", "ip_address"], "email, ip_address"])
def test_only_the_chosen_kinds_are_masked_and_counted(kinds):
    step = Pii(kinds=kinds)
    assert step.mask(TEXTS)[0].as_py() == "[EMAIL], [EMAIL], 202-555-0143, [IP_ADDRESS]"
    assert step.count(TEXTS).tolist() == [3, 0, 0]
    urls = step.mask_urls(pa.array(["https://example.com/?to=a@example.com&tel=2025550143", None]))
    assert urls.to_pylist() == ["https://example.com/?to=%5BEMAIL%5D&tel=2025550143", None]


def test_a_rejection_records_how_many_details_and_not_which():
    outcome = Pii(action="reject")(DOCUMENTS)
    (rejection,) = outcome.rejections
    assert rejection.reason == "personal_details"
    assert rejection.rows.tolist() == [True, False, False]
    assert rejection.value.tolist() == [4, 0, 0]
    assert not outcome.columns


@pytest.mark.parametrize("kinds", [["emails"], []])
def test_unknown_kinds_or_none_are_refused(kinds):
    with pytest.raises(ValidationError, match="kinds"):
        Pii(kinds=kinds)


@pytest.mark.parametrize("texts", [[], [None], [""]])
def test_batches_without_text_pass_through(texts):
    column = pa.array(texts, pa.string())
    assert Pii().mask(column) == Pii().mask_urls(column) == column
    assert Pii().count(column).tolist() == [0] * len(texts)


def test_real_pages_are_left_with_nothing_to_count(data):
    with gzip.open(data / "text/web-zh.jsonl.gz") as lines:
        texts = pa.array([json.loads(line)["text"] for line in lines])
    assert Pii().count(texts).sum() > 1000
    assert Pii().count(Pii().mask(texts)).sum() == 0
