import pytest

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe import Recipe, built_in_recipes, load_recipe, parse_overrides


def overridden(*assignments, recipe="default"):
    return load_recipe(recipe, parse_overrides(assignments))


def from_text(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "recipe.yaml"
    path.write_bytes(text.encode(encoding))
    return load_recipe(path)


def test_the_built_in_recipes_do_what_their_names_say():
    assert built_in_recipes() == ["dedup", "default", "extract", "fineweb"]
    assert load_recipe() == Recipe()
    assert not load_recipe("extract").filter.steps()
    assert not load_recipe("extract").dedup
    assert not load_recipe("dedup").filter.steps()
    assert load_recipe("dedup").dedup.minhash.threshold == 0.8
    assert load_recipe("fineweb").extract.extractor.name == "trafilatura"


@pytest.mark.parametrize("name", built_in_recipes())
def test_a_manifests_recipe_can_be_run_again(name, tmp_path):
    recipe = load_recipe(name)
    assert from_text(tmp_path, recipe.model_dump_json()) == recipe


def test_an_override_changes_one_setting_and_keeps_its_neighbours():
    recipe = overridden("filter.language.keep=en,zh", recipe="fineweb")
    assert recipe.filter.language.keep == ("en", "zh")
    assert recipe.filter.language.model == load_recipe("fineweb").filter.language.model


def test_steps_and_rules_are_turned_off_and_on():
    assert overridden("filter.pii=off").filter.pii is None
    assert overridden("filter.pii=on", recipe="extract").filter.pii == Recipe().filter.pii
    assert overridden("dedup.against=off", "filter.custom=off") == Recipe()
    for word in ("off", "false", "null"):
        assert (
            overridden(f"filter.rules.gopher.max_words={word}").filter.rules.gopher.max_words
            is None
        )


def test_an_extractor_is_chosen_by_its_name_alone():
    assert overridden("extract.extractor=trafilatura").extract.extractor.name == "trafilatura"


def test_an_empty_heading_does_not_turn_masking_off(tmp_path):
    assert from_text(tmp_path, "filter:\n  pii:\n    # kinds: [email]\n") == Recipe()
    assert from_text(tmp_path, "extends: extract\ndedup:\n") == load_recipe("extract")


def test_a_string_is_split_at_its_commas_and_a_path_is_not(tmp_path):
    for given, names in (("a, b", ("a", "b")), (tmp_path / "a,b", (f"{tmp_path}/a,b",))):
        recipe = load_recipe(overrides={"filter.safety.word_lists": given})
        assert recipe.filter.safety.word_lists == names


def test_a_section_that_is_spelt_in_two_ways_keeps_both_its_parts(tmp_path):
    recipe = from_text(tmp_path, "filter: {safety: off}\nFilter: {pii: off}")
    assert recipe == overridden("filter.safety=off", "filter.pii=off")


def test_names_that_look_like_numbers_or_dates_are_names():
    assert overridden("dedup.against=2024").dedup.against == ("2024",)
    assert overridden("dedup.against=2025-01-05").dedup.against == ("2025-01-05",)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = "# 中文\r\nExtends: dedup\r\nDedup:\r\n  MinHash: {threshold: 0.9}\r\n"
    expected = overridden("dedup.minhash.threshold=0.9", recipe="dedup")
    assert from_text(tmp_path, text, encoding) == expected


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("dedup.minhash.treshold=0.9", "Did you mean 'dedup.minhash.threshold'"),
        ("dedup.threshold=0.9", "Did you mean 'dedup.minhash.threshold'"),
        ("fliter.pii=off", "Did you mean 'filter'"),
        ("dedup.zzz=1", "Its section has minhash"),
        ("dedup.minhash.threshold=80", "dedup.minhash.threshold: .* less than or equal to 1"),
        (
            "filter.rules.gopher.min_lettered_tokens=2",
            r"valid: filter.rules.gopher.min_lettered_tokens: [^:]*\(got 2\).$",
        ),
        ("dedup.sentences.run=true", "valid integer"),
        ("filter.language=en", "filter.language: this is a section.*model, min_score, keep"),
        ("filter.rules.c4.line_phrases=cookie", "should be a list"),
        ("dedup.minhash.bands=200", "more bands than permutations"),
        ("extract.extractor=boilerpipe", "'trafilatura'"),
        ("dedup.minhash.threshold", "write KEY=VALUE"),
        ("filter.language.keep=[en", "not valid YAML"),
    ],
)
def test_a_mistaken_override_is_explained(assignment, message):
    with pytest.raises(CrawlsiftError, match=message):
        overridden(assignment)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("dedup: off\ndedup: on\n", "line 2.*duplicate key"),
        ("filter:\n\tpii: off\n", "not valid YAML on line 2"),
        ("- dedup\n", "should be a mapping"),
        ("extends: recipe.yaml\n", "extends itself"),
        ("extends: defualt\n", "no recipe 'defualt'.*dedup, default"),
    ],
)
def test_a_mistaken_file_is_explained(tmp_path, text, message):
    with pytest.raises(CrawlsiftError, match=message):
        from_text(tmp_path, text)


def test_an_emoji_that_json_escaped_is_one_character():
    assert parse_overrides(['a="\\ud83d\\ude00"']) == {"a": "😀"}


def test_settings_in_the_place_of_a_recipe_are_explained():
    with pytest.raises(CrawlsiftError, match="Give settings as `overrides`"):
        load_recipe({"filter": {"rules": "off"}})


def test_each_mistake_has_its_own_line():
    with pytest.raises(CrawlsiftError, match=r"valid:\n.*'sources'.*\n.*'tokens'"):
        overridden("sources=a", "tokens=1B")
