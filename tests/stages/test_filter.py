"""Users' own steps, and the cut by top share."""

import re
import subprocess
import sys

import fasttext
import pytest

import crawlsift
from corpus import by_id, make_parts_small, prose, run, write_rows
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import load_recipe
from processes import ROOT


def test_the_step_in_the_docs_gets_counts_a_ledger_a_column_and_invalidation(tmp_path):
    manual = (ROOT / "docs/extending.md").read_text()
    step, recipe = (
        re.search(rf"```{kind}\n(.*?)```", manual, re.S)[1] for kind in ("python", "yaml")
    )
    (tmp_path / "recipe.yaml").write_text(recipe.replace("default", "extract"))
    write_rows(
        tmp_path / "in.jsonl", [{"id": "calm", "text": "Calm"}, {"id": "loud", "text": "LOUD"}]
    )

    def release_with(source):
        (tmp_path / "my_steps.py").write_text(source)
        arguments = ["run", "in.jsonl", "--store", "store", "--recipe", "recipe.yaml"]
        subprocess.run(
            [sys.executable, "-P", "-m", "crawlsift", *arguments], cwd=tmp_path, check=True
        )
        return crawlsift.open_release(tmp_path / "store")

    release = release_with(step)
    assert by_id(release.documents())["calm"]["capitals"] == 0.25
    loud = by_id(release.ledger())["loud"]
    assert (loud["stage"], loud["reason"], loud["value"], loud["limit"]) == (
        "filter",
        "shouting",
        1,
        0.4,
    )
    assert release.manifest.stages[1].rejected == {"shouting": 1}
    assert list(by_id(release_with(step.replace("share > most", "share < most")).documents())) == [
        "loud"
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("no_such_module.step", "No module named 'no_such_module'"),
        (
            {"function": "corpus.prose", "options": {"wrds": 1}},
            "unexpected keyword argument 'wrds'",
        ),
    ],
)
def test_a_step_that_cannot_be_called_is_refused_before_any_work(step, message):
    with pytest.raises(CrawlsiftError, match=message):
        load_recipe("default", {"filter.custom": [step]})


def test_the_top_share_is_taken_in_each_language_over_the_whole_run(tmp_path, monkeypatch):
    make_parts_small(monkeypatch)
    (tmp_path / "train.txt").write_text("__label__hq good\n__label__cc bad\n" * 200)
    model = fasttext.train_supervised(str(tmp_path / "train.txt"), dim=4, thread=10, verbose=0)
    model.save_model(str(tmp_path / "model.bin"))
    # Every German text scores below every English one, and the best of each come last.
    rows = [
        {"id": f"{language}{n}", "language": language, "text": "good " * (base + n) + "bad " * 100}
        for n in range(50)
        for language, base in (("de", 25), ("en", 100))
    ]
    rows.append({"id": "unscored", "language": "fr", "text": prose(1)})
    quality = {"model": str(tmp_path / "model.bin"), "top_share": 0.2, "languages": "de,en"}
    inputs = write_rows(tmp_path / "in.jsonl", rows)
    release = run(inputs, tmp_path / "store", "extract", overrides={"filter.quality": quality})
    kept, removed = by_id(release.documents()), by_id(release.ledger())
    assert set(kept) == {
        "unscored",
        *(f"{code}{n}" for code in ("de", "en") for n in range(40, 50)),
    }
    assert removed["de39"]["value"] < removed["de39"]["limit"] == kept["de40"]["quality_score"]
    assert release.manifest.stages[1].rejected == {"not_in_top_share": 80}
