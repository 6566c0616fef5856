"""Ask: the one step that is not a stage. A single process asks for all that the store lacks.

So the concurrency and the budget hold for the whole run, and the key goes to no worker.
"""

import logging
import math
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Self

from crawlsift.errors import CrawlsiftError
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.releases.takedowns import Takedowns
from crawlsift.stages import claims
from crawlsift.stages.run import Run
from crawlsift.stages.synthesize.order import Order
from crawlsift.stages.synthesize.split import PIECES, SOURCES, Partition, Row, Split
from crawlsift.synthesis.answers import (
    ANSWERED,
    Answer,
    Journal,
    Question,
    answer_files,
    folder_for,
    intact_answers,
)
from crawlsift.synthesis.asking import Asking, refusing
from crawlsift.synthesis.endpoint import Endpoint

Progress = Callable[[int, int], None]
"""Is told how many pieces are dealt with, and of how many."""

_CHAT_TOKENS = 100
"""Room for what a chat template puts around a message."""
_SAVES_PER_ROUND = 4
_SECONDS_BETWEEN_LOGS = 30

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Estimate:
    documents: int
    pieces: int
    stored: int
    """Answers that the store has already."""
    stored_tokens: int
    requests: int
    """Still to be sent. The other figures are of these."""
    prompt_tokens: int
    answer_tokens: int
    """If each answer is as long as its piece."""
    most_answer_tokens: int
    most_for_one: int
    """What a budget must have left for the largest of them to be sent."""

    @classmethod
    def of(cls, run: Run) -> Self:
        order, tallies = Order.of(run), run.manifest(Split.name).tallies()
        most, sums, largest = order.settings.synthesis.max_tokens, Counter[str](), 0
        for piece, answer in _wanted(run):
            sums.update(stored_tokens=answer.cost if answer else 0)
            if answer and answer.status == ANSWERED:
                sums.update(stored=1)
            else:
                message = order.prompt.message(piece["text"], piece["language"])
                asked, own = (len(t.encode()) // BYTES_PER_TOKEN for t in (message, piece["text"]))
                sums.update(requests=1, prompt_tokens=asked, answer_tokens=min(own, most))
                largest = max(largest, _most_cost(message, order))
        names = ("stored", "stored_tokens", "requests", "prompt_tokens", "answer_tokens")
        return cls(
            documents=tallies[SOURCES],
            pieces=tallies[PIECES],
            most_answer_tokens=sums["requests"] * most,
            most_for_one=largest,
            **{name: sums[name] for name in names},
        )

    @property
    def budget(self) -> int:
        """About the least that would cover the whole run."""
        return self.stored_tokens + self.prompt_tokens + self.answer_tokens + self.most_for_one


def ask(run: Run, endpoint: Endpoint, budget: int | None, progress: Progress) -> bool:
    """Whether the budget, of which stored answers take their part, covered every piece."""
    order, meter = Order.of(run), _Meter(run.manifest(Split.name).tallies()[PIECES], progress)
    if not meter.total:
        raise CrawlsiftError("The sample holds no document. Make it larger.")
    # `vet` will need every answer that is found here, even one that a takedown reaches by then.
    claims.claim(run.store, run.folder, [folder := folder_for(order.prompt)])
    most_unsaved = max(endpoint.concurrency // _SAVES_PER_ROUND, 1)
    journal = Journal(run.store, folder, most_unsaved)
    tokens = budget - Estimate.of(run).stored_tokens if budget else math.inf
    asking, stored = Asking(endpoint, journal, tokens, meter.advance), 0

    def pass_over() -> None:
        meter.advance()
        asking.poll()

    def questions() -> Iterator[Question]:
        nonlocal stored
        for piece, answer in _wanted(run, pass_over):
            if answer and answer.status == ANSWERED:
                stored += 1
                pass_over()
                continue
            message = order.prompt.message(piece["text"], piece["language"])
            request, most = order.prompt.request(message), _most_cost(message, order)
            yield Question(piece["key"], piece["url"], piece["domain"], request, most, answer)

    is_covered = asking.ask(questions())
    _log.info("ask: %d new answers, %d from the store", asking.answered, stored)
    if asking.refusal and not (asking.answered or stored):
        raise refusing(endpoint, asking.refusal)
    return is_covered


def _most_cost(message: str, order: Order) -> int:
    """No tokenizer makes more than a token of each byte."""
    return len(message.encode()) + _CHAT_TOKENS + order.settings.synthesis.max_tokens


def _wanted(
    run: Run, on_skip: Callable[[], None] = lambda: None
) -> Iterator[tuple[Row, Answer | None]]:
    """Each piece that needs an answer of its own, with what the store has for it."""
    store, previous = run.store, None
    for partition in Partition.each(run, answer_files(store, folder_for(Order.of(run).prompt))):
        claims.renew(store, run.folder)
        pieces, takedowns = partition.pieces(store), Takedowns.read(store)
        answers = intact_answers(store, partition.answers, pieces["key"])
        # A few at a time, so that requests go on while the rest are converted.
        for first in range(0, len(pieces), 1_000):
            for piece in pieces.slice(first, 1_000).to_pylist():
                if piece["key"] == previous or partition.objection(piece, takedowns):
                    on_skip()
                else:
                    previous = piece["key"]
                    yield piece, answers.get(previous)


@dataclass
class _Meter:
    total: int
    progress: Progress
    done: int = 0
    logged_at: float = 0

    def advance(self) -> None:
        self.done += 1
        self.progress(self.done, self.total)
        if time.monotonic() - self.logged_at > _SECONDS_BETWEEN_LOGS:
            _log.info("ask: %d of %d pieces", self.done, self.total)
            self.logged_at = time.monotonic()
