"""Whatever a user types or a server answers, it is understood or refused with a message."""

import json
from contextlib import suppress
from itertools import count
from pathlib import PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from crawlsift.algorithms.addresses import covering_hashes, domains_of, page_name
from crawlsift.algorithms.domains import registered_domain
from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.layers import _keys
from crawlsift.recipe.loading import load_recipe, parse_overrides
from crawlsift.recipe.mix import Mix, load_mix
from crawlsift.recipe.sections import Recipe
from crawlsift.stages.catalogue import Catalogue
from crawlsift.steps.benchmarks import benchmark_texts
from crawlsift.storage.downloads import Body
from crawlsift.storage.user_files import UserFile
from fuzz.pieces import ADDRESS, FILE, briefly, jumbles, mangled

YAML = [
    *"a01-.,:?[]{}\"'#%~=| \n\t\0é",
    *("off", "null", "true", "en", "1e999", ".nan", "0x", "0o", "1_", "50%", "2B", "2024-13-45"),
    *("[a]", "{a: 1}", "{a: }", "{1: [2]}", "&a [*a]", "&a {a: *a}", "<<: ", "\n  a: "),
    *("!!int ", "!!bool ", "!!binary ", "!!set ", "!!omap ", '"\\0"', '"\\ud800"'),
    *("9" * 30, "x" * 300),
]
values = st.sampled_from(YAML) | jumbles(YAML, 4)
stamps = map(str, count())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("typed")


def typed(kind, *more):
    # `custom` would import whatever is typed.
    keys = [key for key in (*_keys(kind), *more) if key != "filter.custom"]
    keys = st.sampled_from(keys) | st.sampled_from(keys).map("{}.a".format) | values
    return st.lists(st.tuples(keys, values), min_size=1, max_size=2)


@pytest.mark.parametrize(
    ("load", "start", "lines"),
    [(load_recipe, "", typed(Recipe, *["extends"] * 9)), (load_mix, "sources: a\n", typed(Mix))],
    ids=["recipe", "mix"],
)
@briefly
@given(st.data())
def test_settings_can_be_stored_or_are_refused(folder, load, start, lines, data):
    lines, path = data.draw(lines), folder / "settings.yaml"
    with suppress(CrawlsiftError):
        path.write_text(start + "\n".join(map(": ".join, lines)))
        load(path).model_dump_json()
    with suppress(CrawlsiftError):
        path.write_text(start)
        load(path, parse_overrides(map("=".join, lines))).model_dump_json()


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.jsonl", b'{"q": ["One", {"a": "Two"}]}\n' * 2), ("a.csv", b'q,a\n"One, two",Three\n')],
    ids=["json", "csv"],
)
@briefly
@given(st.data())
def test_a_benchmark_gives_texts_or_a_message(folder, name, content, data):
    (folder / name).write_bytes(data.draw(mangled(st.just(content), [*FILE, b"[" * 99])))
    with suppress(CrawlsiftError):
        file = UserFile(str(folder / name), next(stamps), PurePosixPath(name))
        assert all(isinstance(text, str) for text in benchmark_texts(file, ()))


DATES = ["2024-05-30T12:00:00", "0001-01-01T00:00:00+23:00", "9999-12-31T23:59:59", 1e11, None, ""]


@briefly
@given(st.lists(st.sampled_from(DATES).map(lambda date: {"id": "A", "to": date})), st.data())
def test_a_catalogue_has_dates_or_is_refused(folder, crawls, data):
    whole = st.just(json.dumps(crawls).encode())
    (folder / "collinfo.json").write_bytes(data.draw(whole | mangled(whole, FILE)))
    with suppress(CrawlsiftError):
        catalogue = Catalogue.read(str(folder / "collinfo.json"))
        assert not catalogue.may_lack(catalogue.known_until())


@briefly
@given(*[jumbles(["bytes ", *"01-/*, ²٣", "9" * 400], 6)] * 2)
def test_any_range_has_a_start_and_perhaps_a_size(span, length):
    body = Body.of([], None, {"content-range": span, "content-length": length})
    assert min(body.start, body.size or 0) >= 0


@briefly
@given(jumbles(ADDRESS, 12))
def test_any_url_has_a_name(url):
    host, _ = page_name(url)
    assert domains_of(host)[0] == host
    assert list(covering_hashes(url))
    assert registered_domain(url) != ""
