"""Keeping a server's slots full, within a budget.

Threads only wait on the server. The caller's thread queues questions ahead of them and saves
their answers, so a slow store holds up no request until that queue runs dry.
"""

from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from itertools import chain
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TYPE_CHECKING

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.synthesis.answers import ANSWERED, Answer, Journal, Question
from crawlsift.synthesis.endpoint import Endpoint

if TYPE_CHECKING:
    from crawlsift.synthesis.client import Client

_QUEUED_PER_SLOT = 4
_MOST_REFUSALS = 32
"""In a row. So many are no longer about one prompt."""


class Asking:
    def __init__(
        self, endpoint: Endpoint, journal: Journal, tokens: float, on_reply: Callable[[], None]
    ) -> None:
        """It may spend `tokens`."""
        self.answered = 0
        self.refusal: Answer | None = None
        """The latest."""
        self._endpoint, self._journal, self._on_reply = endpoint, journal, on_reply
        self._tokens_left = tokens
        """If each pending question costs the most that it can."""
        self._pending = self._refusals = 0
        self._failure: Exception | None = None
        self._client = connect(endpoint)
        self._questions: SimpleQueue[Question | None] = SimpleQueue()
        self._replies: SimpleQueue[tuple[Question, Answer | Exception]] = SimpleQueue()

    def ask(self, questions: Iterable[Question]) -> bool:
        """Whether the budget covered them all.

        It stops at the question at which asking one at a time would have stopped.
        """
        rest = iter(questions)
        with closing(self._client), closing(self._journal):
            if not (first := next(rest, None)):
                return True
            self._client.greet(first.request["model"])
            for _ in range(self._endpoint.concurrency):
                # Daemons, so that Ctrl-C does not wait for the server.
                Thread(target=self._serve, daemon=True).start()
            try:
                is_covered = all(map(self._queue, chain([first], rest)))
                while self._pending:
                    self._wait()
            finally:
                self._client.stop()
                for _ in range(self._endpoint.concurrency):
                    self._questions.put(None)
                self._take_arrivals()
        if self._failure:
            raise self._failure
        return is_covered

    def poll(self) -> None:
        """Save what has arrived. For `questions` to call while it looks for the next one."""
        self._take_arrivals()
        self._journal.save_if_due()

    def _queue(self, question: Question) -> bool:
        self.poll()
        most_pending = self._endpoint.concurrency * (1 + _QUEUED_PER_SLOT)
        while self._pending and (
            self._pending >= most_pending or question.most_cost > self._tokens_left
        ):
            self._wait()
        if self._failure or question.most_cost > self._tokens_left:
            return False
        self._tokens_left -= question.most_cost
        self._pending += 1
        self._questions.put(question)
        return True

    def _serve(self) -> None:
        while question := self._questions.get():
            try:
                self._replies.put((question, self._client.ask(question)))
            except Exception as error:
                self._replies.put((question, error))
                self._client.stop()

    def _wait(self) -> None:
        with suppress(Empty):
            self._take(*self._replies.get(timeout=self._journal.patience()))
        self.poll()

    def _take_arrivals(self) -> None:
        while not self._replies.empty():
            self._take(*self._replies.get())

    def _take(self, question: Question, reply: Answer | Exception) -> None:
        self._pending -= 1
        if isinstance(reply, Exception):
            self._failure = self._failure or reply
            return
        self._tokens_left += question.most_cost - reply.cost
        cost = reply.cost + (question.refusal.cost if question.refusal else 0)
        if reply.status == ANSWERED:
            self.answered, self._refusals = self.answered + 1, 0
            self._journal.add(reply._replace(cost=cost))
        else:
            self.refusal = reply
            if reply.cost or not question.refusal:
                self._journal.add(reply._replace(text="", cost=cost))  # It may quote the prompt.
            self._refusals += not question.refusal
            if self._refusals == _MOST_REFUSALS:
                self._failure = self._failure or refusing(self._endpoint, reply)
                self._client.stop()
        self._on_reply()


def connect(endpoint: Endpoint) -> "Client":
    # OpenAI's library takes half a second to import, and only a task that asks needs it.
    from crawlsift.synthesis.client import Client

    return Client(endpoint)


def refusing(endpoint: Endpoint, latest: Answer) -> CrawlsiftError:
    message = f"{endpoint.origin} refuses every request, with {latest.status}: {latest.text}."
    if latest.finish == "prompt_too_long":
        message += " Lower synthesis.max_tokens or synthesis.piece_bytes."
    return (TransientError if latest.status >= 500 else CrawlsiftError)(message)
