import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

from crawlsift import CrawlsiftError, Outcome, Rejection
from crawlsift.stages.rulings import rulings
from crawlsift.steps import custom

DOCUMENTS = pa.record_batch({"text": ["Calm", "LOUD"], "url": ["a.com", None]})
LOUD = np.array([False, True])


@pytest.fixture
def kept_by(monkeypatch):
    def kept_by(outcome):
        monkeypatch.setattr(custom, "_load", lambda _: (lambda documents: outcome, ""))
        (ruling,) = rulings([custom.Custom(function="mine.step")], DOCUMENTS)
        return ruling.survivors["text"].to_pylist()

    return kept_by


@pytest.mark.parametrize(
    ("rows", "kept"),
    [(LOUD, "Calm"), ([False, True], "Calm"), (pc.equal(DOCUMENTS["url"], "a.com"), "LOUD")],
)
def test_rows_may_be_numpys_pythons_or_arrows(kept_by, rows, kept):
    assert kept_by(Outcome(rejections=[Rejection("mine", rows, pa.array([1, 2]), 1)])) == [kept]


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        (LOUD, "return a crawlsift.Outcome"),
        (Outcome({"mood": ["calm", "loud"]}), "only numbers in a new column"),
        (Outcome(rejections=Rejection("loud", LOUD)), "in a list"),
        (Outcome(rejections=[Rejection(LOUD, "loud")]), "its reason first"),
        (Outcome(rejections=[Rejection("loud", np.flatnonzero(LOUD))]), "True or False"),
        (Outcome(rejections=[Rejection("loud", np.array([0, 1]))]), "True or False"),
        (Outcome(rejections=[Rejection("loud", LOUD.any())]), "True or False"),
        (Outcome(rejections=[Rejection("loud", LOUD, value=[0.9])]), "value and limit"),
        (Outcome(tallies={"loud": LOUD.sum()}), "one count a row"),
    ],
)
def test_an_outcome_that_would_be_misread_is_refused(kept_by, outcome, message):
    with pytest.raises(CrawlsiftError, match=f"mine.step must .*{message}"):
        kept_by(outcome)


def test_a_step_that_raises_is_named_under_its_traceback(monkeypatch):
    monkeypatch.setattr(custom, "_load", lambda _: (lambda documents: documents["txt"], ""))
    with pytest.raises(KeyError, match=r"Your step mine\.step failed"):
        custom.Custom(function="mine.step")(DOCUMENTS)
