"""Between the pieces and the stored answers: the server's faults, the budget and the key."""

import logging
import os
import shutil
import signal
import subprocess
import sys
import time
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Barrier, Event

import pyarrow.parquet as pq
import pytest

from chat_server import ChatServer, Refusal, completion, rewrite
from crawlsift import pipeline
from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.jobs import synthesize as job
from crawlsift.runners.workers import open_workers
from crawlsift.stages import partitions
from crawlsift.stages.synthesize import ask as asking
from crawlsift.storage.folder import Folder
from crawlsift.storage.tables import read_whole
from crawlsift.synthesis import answers, client
from crawlsift.synthesis.endpoint import Endpoint
from processes import eventually, free_ports

KEY = "sk-very/secret+0123456789"
SOON = {"retry-after-ms": "1"}


def split(store, model="tiny", **choices):
    store = Folder(store)
    with open_workers("local", 1, progress=False) as team:
        return store, team.run(store, job.SPLITTING, job.start(store, "qa", model, "qa", **choices))


def ask(store, url, key=None, concurrency=4, retries=2, budget=None, **choices):
    """Returns what a dry run then finds."""
    opened, done = split(store, **choices)
    job.ask(opened, done, Endpoint.of(url, key, concurrency, retries, 60), budget=budget)
    return job.estimate(opened, done)


def test_every_slot_is_used_and_no_more_across_partitions(store, server, monkeypatch):
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 30_000)
    together = Barrier(12, timeout=30)
    server.reply = lambda prompt: rewrite(prompt) if together.wait() >= 0 else None
    assert ask(store, server.url, concurrency=12, retries=0).stored == 60
    assert server.most_at_once == 12
    assert pipeline.collect(*split(store)).manifest("split").shuffle("pieces").partitions > 12


def test_nothing_is_paid_for_twice(store, server, monkeypatch):
    ask(store, server.url, sample=10)
    assert len(server.requests) == 10
    ask(store, server.url, sample="50%")
    monkeypatch.setattr("crawlsift.stages.stage._source_digest", lambda: "an upgrade")
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 100_000)
    shutil.rmtree(store / "work")
    ask(store, server.url, overrides={"filter.safety": "off", "vetting.max_copied": 0.5})
    assert len(server.requests) == len(set(server.prompts)) == 60
    assert ask(store, "http://127.0.0.1:1", languages="zh").stored == 12
    ask(store, server.url, sample=2, overrides={"synthesis.temperature": 1})
    ask(store, server.url, sample=2, model="other")
    assert len(server.requests) == 64


def test_a_killed_run_loses_only_the_requests_on_their_way(store, server):
    calls, released = count(), Event()
    server.reply = lambda prompt: (next(calls) < 21 or released.wait()) and rewrite(prompt)
    options = f"--endpoint {server.url} --model tiny --style qa --as qa --concurrency 8 --workers 1"
    command = [sys.executable, "-m", "crawlsift", "synthesize", store, *options.split()]
    with subprocess.Popen(command) as process:
        try:
            eventually(lambda: len(server.requests) == 29, 120)
            eventually(lambda: _saved(store) == 21, 30)
        finally:
            os.kill(process.pid, signal.SIGKILL)
            released.set()
    assert ask(store, server.url).stored == 60
    assert len(server.requests) == 68
    assert not list(store.glob("answers/**/*.new.parquet"))


def _saved(store):
    return sum(pq.read_metadata(file).num_rows for file in store.glob("answers/**/*.parquet"))


def test_two_runs_at_once_take_turns(store, server, monkeypatch, caplog):
    monkeypatch.setattr("crawlsift.synthesis.turns._SECONDS_BETWEEN_LOOKS", 0.01)
    server.reply = lambda prompt: eventually(lambda: "Waiting" in caplog.text, 30) and "An answer."
    with ThreadPoolExecutor() as pool:
        runs = [pool.submit(ask, store, server.url, sample=size) for size in (6, 8)]
    assert [each.result().stored for each in runs] == [6, 8]
    assert len(server.requests) == 8


def test_damaged_answers_are_asked_for_again(store, server):
    ask(store, server.url, sample=5)
    (file,) = store.glob("answers/**/*.parquet")
    file.write_bytes(file.read_bytes()[:-1])
    assert ask(store, server.url, sample=5).stored == 5
    assert len(server.requests) == 10


def test_answers_that_gc_moves_during_a_run_are_found(store, server, monkeypatch):
    def list_and_move(opened, folder):
        (file,) = answers.answer_files(opened, folder)
        rows = read_whole(opened, file)
        answers._write(opened, folder, rows.take([4, 0, 1, 2, 3]))
        opened.delete(file.key)
        return [file]

    ask(store, server.url, sample=5)
    monkeypatch.setattr(asking, "answer_files", list_and_move)
    assert ask(store, server.url, sample=5).stored == len(server.requests) == 5


def test_answers_are_saved_while_stored_pieces_are_passed_over(store, server):
    def progress(done, total):
        saved.append(_saved(store))
        if saved[-1] == 30:
            time.sleep(0.05)

    ask(store, server.url, sample=30)
    saved = []
    job.ask(*split(store, sample=36), Endpoint(server.url, "", 4), progress=progress)
    assert saved[29] > 30


@pytest.mark.parametrize(
    ("choices", "stored", "tokens"),
    [
        ([{"message": {"content": "An answer."}}], 2, 140),
        ([{"finish_reason": "content_filter"}], 2, 140),
        ([{"finish_reason": "abort"}], 1, 210),
        ([], 1, 210),
    ],
)
def test_an_odd_reply_is_about_one_prompt_and_all_its_tokens_count(
    store, server, choices, stored, tokens
):
    usage = {"prompt_tokens": 10, "completion_tokens": 20, "total_tokens": 70}
    server.reply = lambda prompt: completion("An answer.") | {"usage": usage}
    ask(store, server.url, sample=1)
    server.reply = lambda prompt: {"choices": choices, "usage": usage}
    ask(store, server.url, sample=2)
    found = ask(store, server.url, sample=2)
    assert (found.stored, found.stored_tokens) == (stored, tokens)


def test_a_word_of_the_address_is_no_secret_in_an_answer():
    endpoint = Endpoint("http://localhost/summarization/a1b2c3d4e5f6/v1", "correct-horse")
    said = endpoint.redacted("summarization a1b2c3d4e5f6 correct-horse", is_answer=True)
    assert said == "summarization [KEY] [KEY]"


def test_a_budget_is_never_passed_and_stops_at_the_same_piece_at_any_concurrency(store, tmp_path):
    asked = []
    for concurrency in (1, 16):
        own = shutil.copytree(store, tmp_path / str(concurrency))
        with ChatServer() as server:
            for _ in range(2):
                with pytest.raises(CrawlsiftError, match=r"budget of 12,000 .* --partial"):
                    ask(own, server.url, concurrency=concurrency, budget=12_000)
            asked.append(sorted(server.prompts))
            found = job.estimate(*split(own))
            assert 12_000 - found.most_for_one < found.stored_tokens <= 12_000
            assert ask(own, server.url, budget=found.budget).requests == 0
            assert len(server.requests) == 60
    assert asked[0] == asked[1]


def test_a_server_that_counts_no_tokens_is_charged_the_most(store, server):
    server.reply = lambda prompt: completion(rewrite(prompt)) | {"usage": None}
    with pytest.raises(CrawlsiftError, match="budget"):
        ask(store, server.url, budget=12_000)
    assert len(server.requests) == 4


def test_setbacks_are_retried_no_sooner_than_the_server_asks(store, server):
    setbacks = [
        Refusal(429, headers={"Retry-After": "1"}),
        Refusal(503, headers={"retry-after-ms": "700"}),
        Refusal(500, headers=SOON),
        None,
    ]
    tries, order = Counter(), {}

    def reply(prompt):
        tries[prompt] += 1
        with server.lock:
            own = order.setdefault(prompt, len(order))
        return setbacks[own] if tries[prompt] == 1 else rewrite(prompt)

    server.reply = reply
    assert ask(store, server.url, sample=4).stored == 4
    for prompt, least in zip(order, (1, 0.7), strict=False):
        first, second = (each.at for each in server.requests if each.prompt == prompt)
        assert second - first >= least


def test_a_request_that_runs_out_of_retries_while_others_pass_is_not_the_end(
    store, server, monkeypatch
):
    monkeypatch.setattr(client, "_SECONDS_ASIDE", 0)
    calls = count()

    def reply(prompt):
        if next(calls):
            return rewrite(prompt)
        while len(server.requests) < 3:
            time.sleep(0.01)
        return Refusal(429)

    server.reply = reply
    assert ask(store, server.url, concurrency=2, retries=0, sample=3).stored == 3


@pytest.mark.parametrize(
    ("reply", "message", "is_transient"),
    [
        (Refusal(401, {"error": {"message": f"Bad key {KEY[:12]}***"}}), "refused the key", False),
        (Refusal(403, f"<p>{KEY} may not\x1b</p>"), r"403: <p>\[KEY\] may not </p>", False),
        (Refusal(404, {"error": "no such model"}), "no such model. Check the model", False),
        (Refusal(400, {"detail": f"top_p? {KEY}"}), r"every request, with 400: top_p\?", False),
        (Refusal(400, "The context length is 512"), "Lower synthesis.max_tokens", False),
        (Refusal(429, {"error": {"code": "insufficient_quota"}}), "insufficient_quota", False),
        (Refusal(200, f"<html>{KEY}</html>"), "did not answer with a chat completion", False),
        (Refusal(429, headers={"Retry-After": "7200"}), "a pause of 7,200 s", True),
        (Refusal(503, KEY, SOON), "answered 503", True),
        (Refusal(500, KEY, SOON), "every request, with 500", True),
    ],
)
def test_a_server_that_cannot_answer_stops_the_run_early_and_leaks_no_key(
    store, server, caplog, reply, message, is_transient
):
    caplog.set_level(logging.DEBUG)
    server.reply = lambda prompt: reply
    url = f"{server.url}?token=in-the-query"
    with pytest.raises(CrawlsiftError, match=message) as raised:
        ask(store, url, KEY, concurrency=2)
    assert isinstance(raised.value, TransientError) == is_transient
    assert len(set(server.prompts)) < (50 if reply.status in (400, 500) else 3)
    assert raised.value.__context__ is None or raised.value.__suppress_context__
    told = "".join(traceback.format_exception(raised.value)) + caplog.text
    assert KEY[:12] not in told
    assert "in-the-query" not in told
    assert not [file for file in store.rglob("*.json") if KEY in file.read_text()]


def test_a_wrong_address_fails_without_waiting_out_the_retries(store):
    (port,) = free_ports(1)
    with pytest.raises(TransientError, match=rf"No answer from http://127.0.0.1:{port}: .*refused"):
        split(store, endpoint=Endpoint(f"http://127.0.0.1:{port}/in-the-path/v1", "", retries=1000))
    assert not (store / "work").exists()


@pytest.mark.parametrize(
    "url", ["localhost:8000", f"http://me:{KEY[:7]}@localhost", "http://a:b", ""]
)
def test_an_unsound_address_is_refused_without_being_quoted(url):
    with pytest.raises(CrawlsiftError, match="the endpoint") as raised:
        Endpoint(url, "")
    assert KEY[:7] not in str(raised.value)


def test_a_key_goes_only_to_the_host_that_it_is_for(store, server, monkeypatch, caplog):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {KEY}\nX-Gateway: {KEY}")
    ask(store, server.url.removesuffix("/v1"), model="unlisted", sample=1)
    (request,) = server.requests
    assert request.path == "/v1/chat/completions"
    assert KEY not in str(request.headers)
    assert "does not list 'unlisted'. It lists these models: tiny" in caplog.text
    assert Endpoint.of("https://API.openai.com/v1", None, 1, 1, 1).key == KEY

    monkeypatch.setenv("CRAWLSIFT_API_KEY", "ours\n")
    with ChatServer() as other:
        server.reply = lambda prompt: Refusal(307, headers={"Location": other.url})
        with pytest.raises(CrawlsiftError, match="redirects"):
            ask(store, f"{server.url}/chat/completions", sample=1)
    assert server.requests[-1].headers["Authorization"] == "Bearer ours"
    assert not other.requests
