"""Conversations as text: OpenAI's `messages`, and ShareGPT's `conversations`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

CONVERSATION = "conversation"
"""Their `dump`, by which what is meant for web pages knows to pass them over."""

TURNS = ("messages", "conversations")
"""The columns that may hold one."""

_SPEAKERS = {
    **dict.fromkeys(("user", "human"), "User"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "bot"), "Assistant"),
}
# One system prompt opens thousands of conversations, and would make near duplicates of them all.
_UNSPOKEN = ("system", "developer", "tool", "function", "function_call", "observation")


def conversation_in(row: dict[str, Any]) -> str | None:
    turns = next(filter(None, map(row.get, TURNS)), None)
    if not isinstance(turns, list):
        return None
    # Half a surrogate pair is valid in JSON, but not in UTF-8.
    return "\n\n".join(_spoken(turns)).encode(errors="replace").decode()


def are_conversations(documents: pa.RecordBatch) -> NDArray[np.bool_]:
    if "dump" not in documents.schema.names:
        return np.zeros(len(documents), bool)
    return np.array(pc.equal(documents["dump"].fill_null(""), CONVERSATION), bool)


def _spoken(turns: list[Any]) -> Iterator[str]:
    for turn in turns:
        if isinstance(turn, dict):
            role = str(turn.get("role") or turn.get("from") or "user").strip()
            words = _words(turn.get("content") or turn.get("value")).strip()
            if words and role.lower() not in _UNSPOKEN:
                yield f"{_SPEAKERS.get(role.lower(), role)}: {words}"


def _words(content: object) -> str:
    """Content may come in parts, of which some are images or calls of tools."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))
