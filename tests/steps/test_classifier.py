import fasttext
import pyarrow as pa
import pytest

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import load_recipe
from crawlsift.steps.classifier import Quality, Toxicity
from graded_text import batch, text, texts

GOOD, POOR, CHINESE = text("en", "good", 100), text("en", "poor", 100), text("zh", "poor", 100)


@pytest.fixture
def publish(tmp_path):
    """Fits a model as its publisher would, with one label for good text and one for poor."""

    def publish(good="hq", poor="cc"):
        pairs = zip(texts("en", "good", range(50)), texts("en", "poor", range(50)), strict=True)
        lines = "".join(f"__label__{good} {a}\n__label__{poor} {b}\n" for a, b in pairs)
        (tmp_path / "lines.txt").write_text(lines)
        settings = {"dim": 4, "wordNgrams": 2, "bucket": 1000, "lr": 1, "epoch": 20}
        model = fasttext.train_supervised(
            str(tmp_path / "lines.txt"), thread=1, verbose=0, **settings
        )
        model.save_model(str(tmp_path / "model.bin"))
        return str(tmp_path / "model.bin")

    return publish


def test_a_published_model_gets_the_whole_text_with_spaces_for_line_ends(publish):
    model = publish()
    page = "\nThe river\u2028was described by\r\nClick here\x85and buy your watches, 9.99 [EMAIL]\n"
    fed = "The river was described by Click here and buy your watches, 9.99 [EMAIL]"
    expected = dict(zip(*fasttext.load_model(model).predict(fed, k=2), strict=True))["__label__hq"]
    outcome = Quality(model=model)(batch([page], "en"))
    assert outcome.columns["quality_score"].to_pylist() == [expected]


def test_quality_rejects_below_its_limit_and_without_one_only_scores(publish):
    model, documents = publish(), batch([GOOD, POOR])
    outcome = Quality(model=model, min_score=0.5)(documents)
    (rejection,) = outcome.rejections
    assert (rejection.reason, rejection.limit) == ("quality_low_score", 0.5)
    assert rejection.rows.tolist() == [False, True]
    assert rejection.value.tolist() == outcome.columns["quality_score"].to_pylist()
    assert not Quality(model=model)(documents).rejections[0].rows.any()


def test_toxicity_rejects_above_its_limit(publish):
    model, documents = publish("non-toxic", "toxic"), batch([GOOD, POOR])
    outcome = Toxicity(model=model)(documents)
    assert outcome.columns["toxicity_score"].to_pylist() == pytest.approx([0, 1], abs=0.1)
    assert outcome.rejections[0].rows.tolist() == [False, True]
    assert not Toxicity(model=model, max_score=1)(documents).rejections[0].rows.any()


@pytest.mark.parametrize(
    ("languages", "unscored"),
    [((), [False, True]), ("zho", [True, False]), ("en,zh", [False] * 2), ("all", [False] * 2)],
)
def test_a_published_model_is_taken_for_english_unless_told(publish, languages, unscored):
    step = Quality(model=publish(), languages=languages, min_score=1)
    outcome = step(batch([POOR, CHINESE]))
    assert outcome.columns["quality_score"].is_null().to_pylist() == unscored
    assert outcome.tallies["quality_unscored"].tolist() == unscored
    assert (~outcome.rejections[0].rows).tolist() == unscored
    assert Quality.model_validate_json(step.model_dump_json()) == step


@pytest.mark.parametrize("language", ["EN", "en-US", "eng_Latn", "English"])
def test_an_input_rows_spelling_of_its_language_does_not_get_it_past_a_model(publish, language):
    outcome = Toxicity(model=publish("non-toxic", "toxic"))(batch([POOR], language))
    assert outcome.rejections[0].rows.tolist() == [True]


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [("languages", "chinese", "'chinese' is not an ISO"), ("top_share", 0, ".* greater than 0")],
)
def test_a_senseless_setting_is_refused(setting, value, message):
    with pytest.raises(CrawlsiftError, match=f"filter.quality.{setting}: {message}"):
        load_recipe(overrides={"filter.quality": {"model": "model.bin", setting: value}})


@pytest.mark.parametrize(("kind", "name"), [(Quality, "quality"), (Toxicity, "toxicity")])
def test_an_empty_batch_gives_the_column(publish, kind, name):
    outcome = kind(model=publish(), label="__label__cc")(batch([]))
    assert outcome.columns == {f"{name}_score": pa.array([], pa.float64())}


def test_a_wrong_label_names_the_right_ones_before_any_work(publish):
    with pytest.raises(CrawlsiftError, match=r"no label 'hq'.*quality.label to one of: 0, 1"):
        Quality(model=publish("1", "0")).models()
    assert Quality(model=publish("1", "0"), label=1).models()


def test_a_replaced_model_has_another_digest_and_other_scores(publish):
    step = Quality(model=publish(), min_score=0.5)
    digest, rejected = step.models(), step(batch([GOOD])).rejections[0].rows
    publish("cc", "hq")
    assert step.models() != digest
    assert [*rejected, *step(batch([GOOD])).rejections[0].rows] == [False, True]


def test_a_model_that_reads_text_in_another_way_is_refused(publish):
    with pytest.raises(CrawlsiftError, match="train it again"):
        Quality(model=publish("hq", "crawlsift-0:en")).models()
