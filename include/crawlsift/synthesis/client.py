"""One request to an OpenAI-compatible server, and what each way of failing means for the run."""

import logging
import re
from contextlib import suppress
from http import HTTPStatus
from threading import Event
from typing import Any

import httpx2
import openai
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from crawlsift.errors import CrawlsiftError, TransientError
from crawlsift.synthesis import KEY_VARIABLE
from crawlsift.synthesis.answers import ANSWERED, Answer, Question
from crawlsift.synthesis.endpoint import Endpoint

_SECONDS_TO_CONNECT = 10
_SECONDS_ASIDE = 30
"""For a request that has used up its retries while others were answered."""
_MOST_LIBRARY_PAUSE = 120
"""It gives up on a longer Retry-After."""
_MOST_SECONDS = 3600
_MOST_QUOTED = 300
_HEADERS = ("host", "accept", "accept-encoding", "content-type", "content-length", "user-agent")
_NEWER_LIMIT = (".openai.com", ".azure.com")
"""These refuse `max_tokens` for some models, and some other servers ignore its successor."""
_COUNTED = ("prompt", "completion", "total")
_OF_ONE_PROMPT = (400, 413, 422, 500)
_TOO_LONG = re.compile(r"context.(length|size|window)|too long|too large|maximum .*length", re.I)
_FILTERED = re.compile(
    r"content.?(filter|policy|management|risk)|moderation|flagged|inspection", re.I
)
_NO_CONNECTION = (httpx2.ConnectError, httpx2.ConnectTimeout)
_NO_CREDIT = b"insufficient_quota"

_log = logging.getLogger(__name__)


class Client:
    """For many threads at once. The library does the retrying, as the server asks."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._stopped, self._answered = endpoint, Event(), 0
        self._serves = ""
        for name in ("httpx2", "httpcore2"):  # They would log whole URLs, and replies' headers.
            logging.getLogger(name).setLevel(logging.WARNING)
        self._openai = openai.OpenAI(
            base_url=endpoint.base,
            default_query=endpoint.query,
            api_key="set in _authorize",
            max_retries=endpoint.retries,
            timeout=openai.Timeout(endpoint.timeout, connect=_SECONDS_TO_CONNECT),
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                limits=httpx2.Limits(max_keepalive_connections=endpoint.concurrency),
                event_hooks={"request": [self._authorize], "response": [_note_lack_of_credit]},
            ),
        )

    def models(self) -> list[str]:
        """Those that it lists, if it does. Fails at once on a wrong address or key."""
        briefly = self._openai.with_options(max_retries=1, timeout=_SECONDS_TO_CONNECT)
        try:
            listing = briefly.get("/models", cast_to=httpx2.Response).json()
            return [str(each["id"]) for each in listing["data"]]
        except (ValueError, LookupError, TypeError):
            return []
        except openai.APIError as error:
            # A key may have the scope to ask, and not that to list.
            is_key = isinstance(error, openai.AuthenticationError) and "scope" not in error.message
            if not (is_key or isinstance(error.__cause__, _NO_CONNECTION)):
                return []
            failure = self._failure(error)
        raise failure

    def greet(self, model: str) -> None:
        if (names := self.models()) and not any(model in name for name in names):
            self._serves = f" It lists these models: {self._quoted(', '.join(names))}."
            _log.warning("%s does not list '%s'.%s", self._endpoint.origin, model, self._serves)

    def ask(self, question: Question) -> Answer:
        """An answer, or the refusal of this one prompt. Anything else stops the run."""
        body = dict(question.request)
        if self._openai.base_url.host.endswith(_NEWER_LIMIT):
            body["max_completion_tokens"] = body.pop("max_tokens")
        waited = 0.0
        while True:
            answered = self._answered
            try:
                reply = self._openai.post("/chat/completions", body=body, cast_to=httpx2.Response)
            except openai.APIError as error:
                if refusal := self._refusal(question, error):
                    return refusal
                failure, pause = self._failure(error), _pause_asked(error)
            else:
                return self._answer(question, reply)
            # If others were answered meanwhile, this one only kept losing the race for a slot.
            may_pass = self._answered > answered or pause > _MOST_LIBRARY_PAUSE
            waited += (pause := max(pause, _SECONDS_ASIDE))
            if not (isinstance(failure, TransientError) and may_pass) or waited > _MOST_SECONDS:
                raise failure  # Outside `except`, so that no traceback can quote the server.
            _log.warning("%s Trying again in %.0f s.", failure, pause)
            self._stopped.wait(pause)

    def stop(self) -> None:
        """Requests that are on their way go on. No other is sent or tried again."""
        self._stopped.set()

    def close(self) -> None:
        self.stop()
        self._openai.close()

    def _authorize(self, request: httpx2.Request) -> None:
        if self._stopped.is_set():
            raise openai.OpenAIError("The run has stopped.")
        # The library adds credentials from OPENAI_* variables, whatever the host.
        for name in request.headers.keys() - _HEADERS:
            del request.headers[name]
        if self._endpoint.key:
            request.headers["Authorization"] = f"Bearer {self._endpoint.key}"

    def _answer(self, question: Question, reply: httpx2.Response) -> Answer:
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            body = reply.json()
            usage = body.get("usage") or {}
            *tokens, total = (int(usage.get(f"{part}_tokens") or 0) for part in _COUNTED)
            cost = max(sum(tokens), total)  # Some count reasoning in the total alone.
            choice = {} if body.get("error") or not body["choices"] else body["choices"][0]
            message, finish = choice.get("message") or {}, choice.get("finish_reason")
            # A gateway that has already sent its 200 can only report a failure in the body.
            if body.get("error") or finish in ("error", "abort"):
                return question.answer(500, "server_error", self._complaint(reply), *tokens, cost)
            if not message and finish != "content_filter":
                return question.answer(400, "prompt_refused", self._complaint(reply), *tokens, cost)
            text = message.get("content") or ""
            text = self._endpoint.redacted(text.encode(errors="replace").decode(), is_answer=True)
            finish = "refusal" if message.get("refusal") else finish
            self._answered += 1
            cost = cost or question.most_cost
            return question.answer(ANSWERED, self._quoted(str(finish)), text, *tokens, cost)
        raise CrawlsiftError(
            f"{self._endpoint.origin} did not answer with a chat completion. Check the endpoint's "
            "path, which usually ends in /v1."
        )

    def _refusal(self, question: Question, error: openai.APIError) -> Answer | None:
        if not isinstance(error, openai.APIStatusError):
            return None
        status, said = error.status_code, error.response.text
        if status in (*_OF_ONE_PROMPT, HTTPStatus.FORBIDDEN) and _FILTERED.search(said):
            reason = "content_filter"
        elif status not in _OF_ONE_PROMPT:
            return None
        elif status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE or _TOO_LONG.search(said):
            reason = "prompt_too_long"
        else:
            reason = "server_error" if status >= 500 else "prompt_refused"
        return question.answer(status, reason, self._complaint(error.response))

    def _failure(self, error: openai.APIError) -> CrawlsiftError:
        origin = self._endpoint.origin
        if not isinstance(error, openai.APIStatusError):
            cause = self._quoted(str(error.__cause__ or error))
            return TransientError(f"No answer from {origin}: {cause}. Is the server running?")
        status, reply = error.status_code, error.response
        if status == HTTPStatus.UNAUTHORIZED:  # Servers quote a part of the key with this.
            fault = "refused the key" if self._endpoint.key else "needs a key"
            return CrawlsiftError(
                f"{origin} {fault}. Set {KEY_VARIABLE} or, in Airflow, the connection's password."
            )
        if 300 <= status < 400:
            return CrawlsiftError(
                f"{origin} redirects ({status}), and a key does not follow. Give the final address."
            )
        message = f"{origin} answered {status}: {self._complaint(reply)}."
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.METHOD_NOT_ALLOWED):
            advice = "Check the model's name, and the endpoint's path, which usually ends in /v1."
            return CrawlsiftError(f"{message} {advice}{self._serves}")
        if (status < 500 and status not in (408, 409, 429)) or _NO_CREDIT in reply.content:
            return CrawlsiftError(message)
        pause = _pause_asked(error)
        return TransientError(message + f" It asks for a pause of {pause:,.0f} s." * bool(pause))

    def _complaint(self, reply: httpx2.Response) -> str:
        said: Any = reply.text or reply.reason_phrase
        with suppress(ValueError, TypeError):
            said = reply.json()
            for key in ("error", "message", "detail"):
                said = said.get(key, said) if isinstance(said, dict) else said
        return self._quoted(str(said))

    def _quoted(self, text: str) -> str:
        printable = "".join(each if each.isprintable() else " " for each in text)
        return " ".join(self._endpoint.redacted(printable).split())[:_MOST_QUOTED].rstrip(".")


def _pause_asked(error: openai.APIError) -> float:
    if isinstance(error, openai.APIStatusError):
        with suppress(InvalidHeader):
            return Retry().parse_retry_after(error.response.headers.get("retry-after", "0"))
    return 0


def _note_lack_of_credit(reply: httpx2.Response) -> None:
    """OpenAI sends it as a 429, which no retry mends."""
    if reply.status_code == HTTPStatus.TOO_MANY_REQUESTS and _NO_CREDIT in reply.read():
        reply.headers["x-should-retry"] = "false"
