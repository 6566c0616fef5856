import json

import pytest

import crawlsift
from corpus import by_id, make_parts_small, prose, rows_of, run, write_rows
from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError
from crawlsift.jobs import ingest, takedown
from crawlsift.recipe import load_recipe
from crawlsift.releases.pointer import SupersededError
from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage.sources import open_store
from crawlsift.storage.tables import read_batches

URLS = [
    "https://gone.org/a",
    "http://WWW.Gone.org:8080/b?x=1",
    "https://blog.gone.org/c",
    "https://notgone.org/a",
    "https://gone.org.example.com/a",
    "https://stays.com/a",
    "https://stays.com/A",
    "https://stays.com/a/b",
    "https://stays.com/write?to=ann.lee@mail.org",
    "https://例子.cn/页",
    "https://news@stays.com/c",
]


@pytest.fixture
def inputs(tmp_path):
    rows = [{"id": str(at), "url": url, "text": prose(at)} for at, url in enumerate(URLS)]
    return write_rows(tmp_path / "in.jsonl", rows)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


def take_down(store, **asked):
    return crawlsift.take_down(store, workers=1, **asked)


def taken_down(release):
    return sorted(
        int(row["id"]) for row in rows_of(release.ledger()) if row["reason"] == "takedown"
    )


def drive(store, graph, done):
    for stage in pipeline.stages_of(graph):
        done = [pipeline.work(store, task) for task in pipeline.plan(store, stage, done)]
    return done


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({"domains": "gone.org"}, [0, 1, 2]),
        ({"domains": " HTTPS://www.GONE.org/ "}, [0, 1]),
        ({"urls": "https://news@stays.com/c"}, [10]),
        ({"domains": "*.blog.gone.org"}, [2]),
        ({"domains": "xn--fsqu00a.cn"}, [9]),
        ({"urls": "http://www.stays.com/a/#top"}, [5]),
        ({"urls": "https://例子.cn/%E9%A1%B5"}, [9]),
        ({"urls": URLS[8], "domains": ["notgone.org"]}, [3, 8]),
    ],
)
def test_a_takedown_and_a_later_run_leave_out_the_same_pages(inputs, store, asked, expected):
    first = run(inputs, store)
    (second,) = take_down(store, **asked)

    assert second.version.number == 2
    assert taken_down(second) == expected
    before = by_id(first.documents())
    assert by_id(second.documents()) == {k: v for k, v in before.items() if int(k) not in expected}
    assert (second.manifest.pages, second.manifest.rejected) == (len(URLS), len(expected))
    assert second.verify() == first.verify() == []
    assert take_down(store, **asked) == []
    assert taken_down(run(inputs, store, name="later")) == expected


def test_a_url_with_a_masked_detail_is_taken_down_by_either_spelling(inputs, store):
    release = run(inputs, store, overrides={"filter.pii": {}})
    masked = by_id(release.documents())["8"]["url"]
    assert "ann.lee" not in masked
    assert taken_down(take_down(store, urls=masked)[0]) == [8]
    take_down(store, urls=URLS[8])
    assert "ann.lee" not in (store / "takedowns.json").read_text()
    assert taken_down(run(inputs, store, name="unmasked")) == [8]


def test_every_block_and_its_index_lose_the_pages(tmp_path, store, monkeypatch):
    make_parts_small(monkeypatch)
    rows = [
        {"id": str(at), "url": f"https://site{at % 7}.org/{at}", "text": prose(at % 250)}
        for at in range(300)
    ]
    first = run(write_rows(tmp_path / "in.jsonl", rows), store)
    assert len(first.files("index")) > 3
    take_down(store, domains="site3.org")
    (last,) = take_down(store, domains="site5.org")

    kept = by_id(last.documents())
    assert kept.keys() == {k for k in by_id(first.documents()) if int(k) % 7 not in (3, 5)}
    assert by_id(read_batches(last.store, last.files("index"))).keys() == kept.keys()
    assert [stage.stage for stage in last.manifest.stages][-2:] == ["dedup", "takedown"]
    assert last.manifest.stages[-1].rejected == {"takedown": 250 - len(kept)}
    assert {"site3.org", "site5.org"}.isdisjoint(last.profile.figures.domains)


def test_only_releases_that_hold_a_page_get_a_version(inputs, tmp_path, store):
    run(inputs, store, name="one")
    run(write_rows(tmp_path / "other.jsonl", [prose("other")]), store, name="two")
    assert [release.name for release in take_down(store, domains="gone.org")] == ["one"]
    assert [each.version.number for each in crawlsift.list_releases(store)] == [1, 2, 1]


def test_a_release_can_lose_every_document(tmp_path, store):
    run(write_rows(tmp_path / "in.jsonl", [{"domain": "gone.org", "text": prose(0)}]), store)
    (release,) = take_down(store, domains="gone.org")
    assert (release.manifest.documents, release.manifest.rejected) == (0, 1)
    assert release.verify() == []


@pytest.mark.parametrize(
    ("asked", "cause"),
    [
        ({}, "Give a domain or a URL"),
        ({"domains": ""}, "not one site's domain"),
        ({"domains": ["gone.org", "com"]}, "not one site's domain"),
        ({"domains": "co.uk"}, "not one site's domain"),
        ({"domains": "a.org, b.org"}, "not one site's domain"),
        ({"domains": "gone.org/a"}, "is a page"),
        ({"urls": "/a"}, "not a page's URL"),
    ],
)
def test_a_doubtful_request_changes_nothing(inputs, store, asked, cause):
    run(inputs, store)
    with pytest.raises(CrawlsiftError, match=cause):
        take_down(store, **asked)
    assert not (store / "takedowns.json").exists()


def test_a_mistyped_store_is_refused(tmp_path):
    with pytest.raises(CrawlsiftError, match="There is no store"):
        take_down(tmp_path / "stroe", domains="gone.org")


def test_a_run_in_progress_honours_a_takedown(inputs, store):
    opened = open_store(store)
    done = [ingest.start(opened, [str(inputs)], load_recipe("dedup"))]
    assert take_down(store, domains="gone.org") == []
    assert taken_down(pipeline.publish(opened, drive(opened, ingest.GRAPH, done))) == [0, 1, 2]


def test_a_takedown_just_before_the_commit_blocks_it(inputs, store):
    opened = open_store(store)
    done = drive(opened, ingest.GRAPH, [ingest.start(opened, [str(inputs)], load_recipe("dedup"))])
    take_down(store, domains="gone.org")
    with pytest.raises(CrawlsiftError, match="were taken down while"):
        pipeline.publish(opened, done)
    assert crawlsift.list_releases(store) == []
    assert crawlsift.collect_garbage(store).runs == []


def test_a_rerun_after_a_takedown_takes_over_a_killed_run(inputs, store):
    ingest.start(open_store(store), [str(inputs)], load_recipe("dedup"))
    take_down(store, domains="gone.org")
    run(inputs, store)
    assert crawlsift.collect_garbage(store).runs == []


def test_a_damaged_release_does_not_keep_the_others_from_being_amended(inputs, store):
    damaged = run(inputs, store, name="a")
    run(inputs, store, name="b")
    (store / damaged.version.profile.key).write_text("-")
    with pytest.raises(CrawlsiftError, match=r"'a' may still hold the pages: .*profile\.json"):
        take_down(store, domains="gone.org")
    assert taken_down(crawlsift.open_release(store, "b")) == [0, 1, 2]


def test_an_amendment_never_replaces_a_newer_version(inputs, store, tmp_path):
    opened = run(inputs, store).store
    Takedowns.record(opened, ["gone.org"], [])
    done = drive(opened, takedown.GRAPH, [takedown.start(opened, "main")])
    newer = run(write_rows(tmp_path / "new.jsonl", [prose("new")]), store)
    with pytest.raises(SupersededError):
        pipeline.publish(opened, done)
    assert crawlsift.open_release(store).version == newer.version


def test_the_excerpt_of_a_rejected_page_is_taken_down_too(store):
    release = crawlsift.run("sample", store, workers=1)
    kept = {row["url"] for row in rows_of(release.documents())}
    sample = next(s for s in release.profile.figures.samples if s.excerpt and s.url not in kept)
    (amended,) = take_down(store, urls=sample.url)
    assert amended.manifest.documents == release.manifest.documents
    assert sample.url not in {each.url for each in amended.profile.figures.samples if each.excerpt}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_list_can_be_edited(store, encoding):
    store.mkdir()
    (store / "takedowns.json").write_text('{"format": 1,\r\n"domains": ["a.org"]}', encoding)
    assert Takedowns.read(open_store(store)).domains == ("a.org",)
    (store / "takedowns.json").write_text('{"format": 1,\r\n"domains": [,]}', encoding)
    with pytest.raises(CrawlsiftError, match=r"takedowns.json is damaged: .* line 2"):
        Takedowns.read(open_store(store))


def test_a_list_from_a_newer_version_stops_a_run(inputs, store):
    store.mkdir()
    (store / "takedowns.json").write_text(json.dumps({"format": 2, "domains": ["gone.org"]}))
    with pytest.raises(CrawlsiftError, match="newer format"):
        run(inputs, store)
