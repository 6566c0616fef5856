"""Over the Kafka protocol, against librdkafka's mock cluster."""

import sys
from concurrent.futures import Future
from contextlib import closing
from threading import Event
from traceback import format_exception
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError

import crawlsift
from corpus import by_id, prose, rows_of
from crawlsift import CrawlsiftError, pipeline
from crawlsift.jobs import export, takedown
from crawlsift.releases.pointer import add_version
from crawlsift.runners.workers import open_workers
from crawlsift.stages.stream.messages import read_messages
from crawlsift.storage.folder import Folder
from crawlsift.streams.feed import Pace
from crawlsift.streams.kafka import Topic
from crawlsift.streams.kafka_settings import read_settings
from kafka_mock import Broker
from streaming import MEANWHILE, drain, ids, pages, reasons

HOOKED = {"filter.custom": "streaming:meanwhile"}


@pytest.fixture
def take(tmp_path):
    """The texts of a feed's next batch, and the batch."""

    def take(feed):
        batch = feed.take(store := Folder(tmp_path))
        records = (record for own in batch.sources for record in read_messages(store, own, 100))
        return sorted(str(record.content) for record in records), batch

    return take


def worked(store, graph, started):
    with open_workers("local", 1, progress=False) as team:
        return team.run(store, graph, started)


def feed_of(topic, position=None, **pace):
    feed = Topic(topic.address, {}, Pace(**pace))
    feed.seek(position)
    return closing(feed)


def test_a_topic_without_text_is_warned_of(topic, tmp_path, caplog):
    topic.send({"body": "Under another name."})
    assert drain(topic, tmp_path).manifest.documents == 0
    assert caplog.text.count("has a 'text' field") == 1


def test_every_message_is_accounted_for_and_none_blocks_the_stream(topic, tmp_path):
    choking = {"function": "streaming:choke", "options": {"on": "poison"}}
    overrides = {"filter.custom": [choking], "filter.pii": "on", "validation.min_characters": 20}
    bad = [b"{", b"[1]", b"\xff", b"", None, {"body": "x"}, {"text": " "}, {"messages": [1]}]
    topic.send(*bad, partition=1)
    first = drain(topic, tmp_path, overrides=overrides)
    assert first.manifest.documents == 0
    assert first.manifest.stream.position["offsets"] == {"0": 0, "1": len(bad)}
    expected = "malformed malformed not_utf8 malformed tombstone no_text empty empty"
    assert [(r["file_path"], r["offset"], r["reason"]) for r in rows_of(first.ledger())] == [
        (f"kafka://{topic.name}/1", offset, reason)
        for offset, reason in enumerate(expected.split())
    ]

    topic.send(
        *pages("a", "b"),
        {"id": "a", "text": prose("another")},
        {"id": "short", "text": "Too short."},
        {"id": "poison", "text": f"poison {prose(1)}"},
        {"id": "mail", "text": f"Write to jo.bloggs@mail.com today. {prose(2)}"},
        {"id": "b", "text": prose("yet another")},
        {"id": "poison", "text": prose("an id that only the ledger has")},
    )
    release = drain(topic, tmp_path, overrides=overrides, batch_size=6)
    assert ids(release) == ["a", "b", "mail", "poison"]
    assert by_id(release.documents())["a"]["text"] == pages("a")[0]["text"]
    assert "[EMAIL]" in by_id(release.documents())["mail"]["text"]
    assert reasons(release).items() >= {
        ("a", "repeated_id"),
        ("b", "repeated_id"),
        ("short", "fails_validation"),
        ("poison", "step_failed"),
    }
    assert release.manifest.pages == len(bad) + 8
    assert drain(topic, tmp_path, overrides=overrides).version == release.version


def test_a_step_that_fails_on_any_text_stops_the_stream_and_loses_nothing(topic, tmp_path):
    topic.send(*pages(1, 2))
    broken = {"filter.custom": [{"function": "streaming:choke", "options": {"on": ""}}]}
    with pytest.raises(CrawlsiftError, match=r"keeps failing: ValueError in .*streaming.py") as end:
        drain(topic, tmp_path, overrides=broken)
    assert crawlsift.list_releases(tmp_path) == []
    assert "choked on" not in "".join(format_exception(end.value))


def test_a_step_may_fail_on_any_column_but_not_change_its_own(topic, tmp_path, monkeypatch):
    dated = {"filter.custom": "streaming:years"}
    rows = [row | {"date": "2024-05-06"} for row in pages(1, 2)]
    topic.send(rows[0], *pages(3, 4))
    release = drain(topic, tmp_path, overrides=dated, batch_size=2)
    assert [(row["id"], row["year"]) for row in rows_of(release.documents())] == [("1", 2024)]
    assert reasons(release) == {"3": "step_failed", "4": "step_failed"}

    topic.send(rows[1])
    monkeypatch.setattr("streaming.COLUMNS", ["year", "age"])
    with pytest.raises(CrawlsiftError, match=r"this batch's have .*year, age\. Restore"):
        drain(topic, tmp_path, overrides=dated)
    assert crawlsift.open_release(tmp_path).version == release.version


def test_a_takedown_just_before_the_pointer_is_written_is_honoured(topic, tmp_path, monkeypatch):
    def overtaken(*arguments):
        assert takedown.request(Folder(tmp_path), ["gone.org"], []) == []
        monkeypatch.undo()
        return add_version(*arguments)

    topic.send(*pages(1, site="gone.org"), *pages(2))
    monkeypatch.setattr("crawlsift.stages.publish.splice.add_version", overtaken)
    release = drain(topic, tmp_path)
    assert (ids(release), reasons(release)) == (["2"], {"1": "takedown"})


def test_gc_spares_the_pieces_that_a_batch_is_reading(topic, tmp_path, monkeypatch):
    def take_down_and_collect():
        crawlsift.take_down(tmp_path, domains="gone.org", workers=1)
        crawlsift.collect_garbage(tmp_path, remove=True)

    def interrupted(shard, space):
        monkeypatch.undo()
        take_down_and_collect()
        shard.work(space)

    topic.send(*pages(1, site="gone.org"), *pages(2))
    monkeypatch.setattr("crawlsift.jobs.stream.GROWTH", 2)
    monkeypatch.setattr("crawlsift.stages.stream.compact.Compact.work", interrupted)
    release = drain(topic, tmp_path, batch_size=1)
    assert (ids(release), release.verify()) == (["2"], [])


def test_the_default_recipe_keeps_conversations_whole(topic, tmp_path):
    question = "Why is the sky blue? I have often wondered. Nobody has ever told me the reason."
    system = {"role": "system", "content": prose("a long prompt")}

    def chat(name, answer):
        turns = [{"role": "user", "content": question}, {"role": "assistant", "content": answer}]
        return {"id": name, "messages": [system, *turns]}

    shared = [{"from": "human", "value": "What is two and two?"}, {"from": "gpt", "value": "Four."}]
    topic.send(
        chat("one", "Air scatters the short waves of sunlight more than it does the long ones."),
        chat("parts", [{"type": "image"}, {"type": "text", "text": "It is Rayleigh scattering."}]),
        chat("loop", "It is because of the way that the light is scattered by the air. " * 40),
        {"id": "shared", "conversations": shared},
        {"id": "page", "text": "What is two and two? It is four, of course."},
    )
    release = drain(topic, tmp_path, recipe="default")
    texts = {name: row["text"] for name, row in by_id(release.documents()).items()}
    assert reasons(release) == {"loop": "duplicate_10_grams", "page": "too_few_words"}
    assert texts["shared"] == "User: What is two and two?\n\nAssistant: Four."
    assert texts["parts"] == f"User: {question}\n\nAssistant: It is Rayleigh scattering."
    assert texts["one"].startswith(f"User: {question}")


def test_a_takedown_during_a_batch_keeps_the_position_and_the_stream_goes_on(topic, bucket):
    topic.send(*pages(1, site="gone.org"), *pages(2), *pages(3, site="gone.org"), *pages(4))
    MEANWHILE[:] = [lambda: crawlsift.take_down(bucket, domains="gone.org", workers=1), int]
    release = drain(topic, bucket, overrides=HOOKED, batch_size=2)
    assert (ids(release), reasons(release)) == (["2", "4"], {"1": "takedown", "3": "takedown"})
    assert (release.version.number, release.verify()) == (3, [])


def test_a_takedown_that_the_stream_overtakes_still_succeeds(topic, tmp_path, monkeypatch):
    store = Folder(tmp_path)
    topic.send(*pages(1, site="gone.org"), *pages(2))
    drain(topic, tmp_path)
    (name,) = takedown.request(store, ["gone.org"], [])
    done = worked(store, takedown.GRAPH, takedown.start(store, name))
    topic.send(*pages(3, 4))
    monkeypatch.setattr("crawlsift.jobs.stream.GROWTH", 2)
    amended = drain(topic, tmp_path)
    assert ids(amended) == ["2", "3", "4"]
    assert pipeline.publish(store, done).version == amended.version


def test_of_two_streams_of_one_name_only_one_appends(topic, tmp_path, monkeypatch):
    def rival():
        with pytest.raises(CrawlsiftError, match=r"is streaming to .* already"):
            drain(topic, tmp_path)
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "another machine"))
        drain(topic, tmp_path, overrides=HOOKED)

    topic.send(*pages(1, 2, 3))
    MEANWHILE[:] = [rival]
    with pytest.raises(CrawlsiftError, match="Another process has published"):
        drain(topic, tmp_path, overrides=HOOKED, batch_size=2)
    release = crawlsift.open_release(tmp_path)
    assert (ids(release), reasons(release), release.verify()) == (["1", "2", "3"], {}, [])


def test_superseded_versions_go_unless_a_run_is_using_them(topic, tmp_path, monkeypatch):
    monkeypatch.setattr("crawlsift.jobs.stream.GROWTH", 2)
    store = Folder(tmp_path / "store")
    topic.send(*pages(1))
    drain(topic, store.address, keep_minutes=0)
    started = export.start(store, tmp_path / "out", "jsonl")
    topic.send(*pages(2))
    drain(topic, store.address, keep_minutes=0)
    assert [each.version.number for each in crawlsift.list_releases(store.address)] == [1, 3]

    done = worked(store, export.GRAPH, started)
    assert export.finish(store, done).manifest.splits["train"].documents == 1
    release = drain(topic, store.address, keep_minutes=0)
    assert set(store.children(f"releases/{topic.name}")[1]) == release.folders()
    assert (ids(release), release.verify()) == (["1", "2"], [])


def test_a_batch_closes_by_size_or_by_age_and_a_stream_ends_when_told(topic, take):
    topic.send("a", "b", "c")
    with feed_of(topic, batch_size=2, batch_seconds=0.2, stop=(stop := Event())) as feed:
        found = []
        while len(found) < 2:
            texts, batch = take(feed)
            found += [texts] * bool(texts)
            assert not batch.is_last
        assert found == [["a", "b"], ["c"]]
        stop.set()
        assert take(feed)[1].is_last
    with feed_of(topic, idle_seconds=0.01) as feed:
        texts, batch = take(feed)
        assert (texts, batch.is_last) == (["a", "b", "c"], True)


def test_the_position_passes_the_markers_of_transactions(topic, take):
    producer = topic.broker.producer(**{"transactional.id": "writer"})
    producer.init_transactions(30)
    producer.begin_transaction()
    producer.produce(topic.name, b'{"text": "a"}', partition=0)
    producer.commit_transaction(30)
    with feed_of(topic, to_end=True) as feed:
        texts, batch = take(feed)
    assert (texts, batch.end["offsets"]) == (["a"], {"0": 2, "1": 0})


def test_a_partition_that_is_added_later_is_read_from_its_start(topic, take):
    topic.send("a")
    topic.send("b", partition=1)
    feed = Topic(topic.address, {}, Pace(idle_seconds=0.01))
    admin = feed._admin

    # The mock cannot add one, so the second is hidden at first.
    def describe_topics(*arguments, **options):
        feed._admin = admin
        found = admin.describe_topics(*arguments, **options)[topic.name].result()
        del found.partitions[1:]
        (answer := Future()).set_result(found)
        return {topic.name: answer}

    feed._admin = SimpleNamespace(describe_topics=describe_topics, poll=admin.poll)
    with closing(feed):
        feed.seek(None)
        turns = [take(feed), take(feed)]
    assert [(texts, batch.is_last) for texts, batch in turns] == [(["a"], False), (["b"], True)]


def test_lost_messages_stop_the_stream_until_it_is_told_to_skip_them(topic, take, caplog):
    topic.send("a")
    with feed_of(topic, to_end=True) as feed:
        position = take(feed)[1].end
    topic.send("b", "c", "d")
    topic.expire(before=3)
    with pytest.raises(CrawlsiftError, match=r"lost offsets 1 to 2.*--skip-lost"):
        feed_of(topic, position)
    with feed_of(topic, position, to_end=True, skip_lost=True) as feed:
        assert take(feed)[0] == ["d"]
    assert "lost offsets 1 to 2" in caplog.text


def test_a_topic_that_is_made_again_is_noticed_even_while_it_is_read(topic, take):
    topic.send("a")
    pace = {"idle_seconds": 0.01}
    with feed_of(topic, **pace) as strict, feed_of(topic, skip_lost=True, **pace) as lenient:
        position = take(strict)[1].end
        assert take(lenient)[0] == ["a"]
        topic.recreated(partitions=2).send("x", "y", "z")
        with pytest.raises(CrawlsiftError, match="deleted and made again"):
            take(strict)
        assert take(lenient)[0] + take(lenient)[0] == ["x", "y", "z"]
    with pytest.raises(CrawlsiftError, match="deleted and made again"):
        feed_of(topic, position)


def test_it_needs_no_right_to_a_consumer_group(take):
    find_coordinator, refused = 10, KafkaError.GROUP_AUTHORIZATION_FAILED
    with Broker() as broker:
        (topic := broker.topic("guarded")).send("a")
        broker.call("push_request_errors", find_coordinator, 9, *[refused] * 9, checked=False)
        with feed_of(topic, idle_seconds=0.5) as feed:
            assert take(feed)[0] == ["a"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_settings_come_from_a_file_and_then_the_environment(tmp_path, monkeypatch, encoding):
    file = tmp_path / "client.properties"
    file.write_text("# Ours\r\nsasl.username = 'jo'\r\n\r\nsasl.password=old\r\n", encoding)
    monkeypatch.setenv("CRAWLSIFT_KAFKA_SASL_PASSWORD", "a=b#c")
    assert read_settings(file) == {"sasl.username": "jo", "sasl.password": "a=b#c"}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sasl.password hunter2", "Line 2 of"),
        ("security.protocol=hunter2", r'Invalid value "\[hidden\]"'),
        ("security.protocol=sasl_plaintext\nsasl.mechanism=PLAIN\ndebug=all", "Cannot read the"),
    ],
)
def test_no_fault_shows_a_password(topic, tmp_path, monkeypatch, capfd, caplog, line, message):
    monkeypatch.setenv("CRAWLSIFT_KAFKA_SASL_USERNAME", "jo.bloggs")
    monkeypatch.setenv("CRAWLSIFT_KAFKA_SOCKET_TIMEOUT_MS", "300")
    (file := tmp_path / "settings").write_text(f"sasl.password=hunter2\n{line}")
    with pytest.raises(CrawlsiftError, match=message) as failure:
        drain(topic, tmp_path, kafka_config=file)
    said = f"{failure.value} {capfd.readouterr()} {caplog.text}"
    assert "hunter2" not in said
    assert "jo.bloggs" not in said


def test_the_usual_mistakes_say_what_to_do(broker, topic, tmp_path, monkeypatch):
    for source, options, message in [
        (f"kafka://{broker.address}/mistyped", {}, "mistyped: Broker: Unknown topic"),
        (f"kafka://jo:secret@{broker.address}/t", {}, "A password goes in --kafka-config"),
        ("kafka:///topic", {}, "Name a broker"),
        ("localhost:9092", {}, "A stream's source is kafka://"),
        (topic, {"batch_size": 0}, "--batch-size must be"),
        (topic, {"kafka_config": tmp_path / "none"}, "no file of Kafka settings"),
    ]:
        with pytest.raises(CrawlsiftError, match=message):
            drain(source, tmp_path, **options)
    assert drain(topic, tmp_path) is None
    monkeypatch.delitem(sys.modules, Topic.__module__)
    monkeypatch.setitem(sys.modules, "confluent_kafka", None)
    with pytest.raises(CrawlsiftError, match=r"pip install -e '\.\[kafka\]'"):
        drain(topic, tmp_path)
