"""From a style and a piece of text to the request that is sent, and its digest."""

import json
import re
from importlib.resources import files
from pathlib import Path
from typing import Any

import pycld2
from pydantic import JsonValue

from crawlsift.errors import CrawlsiftError
from crawlsift.steps.language import Language
from crawlsift.steps.lists import reading, text_of
from crawlsift.storage.files import Stored, short_digest
from crawlsift.storage.user_files import files_at
from crawlsift.synthesis import STYLES

_PLACEHOLDER = re.compile(r"(?i)\{\{\s*(text|language)\s*\}\}|\$?\{\s*(text|language)\s*\}")
# Servers read a chat template's own markers in a message too, so a page could end its turn.
_MARKER = re.compile(
    r"<(?=[|｜]|\w+[|｜]>|/?(?:text|s|sys|[be]os|eo[dpst]|sop|pad|unk|(?:seed:)?(?:think|[be]os)"
    r"|thinking|(?:start|end)_of_\w+|tools|tool_\w+)\s*>)"
    r"|\[(?=/?(?-i:INST|SYSTEM_PROMPT|THINK|AVAILABLE_TOOLS|TOOL_[A-Z]+|ARGS|gMASK)\])",
    re.IGNORECASE,
)
_LANGUAGES = {code: name.replace("_", " ").title() for name, code in pycld2.LANGUAGES}
_LANGUAGES |= {
    "arz": "Egyptian Arabic",
    "ckb": "Central Kurdish",
    "gsw": "Swiss German",
    "he": "Hebrew",
    "jv": "Javanese",
    "new": "Newar",
    "nn": "Norwegian Nynorsk",
    "nso": "Northern Sotho",
    "wuu": "Wu Chinese",
    "yue": "Cantonese",
}


class Prompt(Stored):
    """All that decides an answer, besides the piece."""

    model: str
    template: str
    sampling: dict[str, JsonValue]

    @property
    def digest(self) -> str:
        return short_digest(self.template.encode())

    def message(self, text: str, language: str) -> str:
        """In one pass, so nothing in the text is taken for a placeholder."""
        values = {
            "text": _MARKER.sub(r"\g<0> ", text),
            "language": _LANGUAGES.get(language, "the language of the text"),
        }
        return _PLACEHOLDER.sub(lambda found: values[_name(found)], self.template)

    def request(self, message: str) -> dict[str, Any]:
        messages = [{"role": "user", "content": message}]
        return {"model": self.model, "messages": messages, **self.sampling}

    def key(self, message: str) -> str:
        """What an answer is stored under. Changing this would have users pay for all again."""
        return short_digest(json.dumps(self.request(message), sort_keys=True).encode())


def require_target(language: str, detector: Language | None) -> None:
    """Or every answer would be paid for, and then rejected."""
    if language not in _LANGUAGES:
        raise CrawlsiftError(
            f"There is no name for '{language}' to put in a prompt. In place of "
            "synthesis.language, ask for it in a template, and set vetting.same_language=false."
        )
    if detector and language not in detector.codes():
        raise CrawlsiftError(
            f"{'The language model' if detector.model else 'CLD2'} cannot recognise "
            f"{_LANGUAGES[language]}, so every answer would be rejected. "
            "Set filter.language.model to a model that can, or vetting.same_language=false."
        )


def template_of(style: str) -> str:
    """A built-in style's, or that in a user's file."""
    if style.lower() in STYLES:
        return (files(__package__) / "styles" / f"{style.lower()}.txt").read_text("utf-8").strip()
    if "://" not in style and not Path(style).expanduser().is_file():
        raise CrawlsiftError(
            f"There is no style '{style}': give a template's file, or one of {', '.join(STYLES)}."
        )
    file, *_ = files_at(style)
    with reading(file):
        # White space that an editor may add or trim must not make every prompt a new one.
        template = "\n".join(line.rstrip() for line in text_of(file)).strip()
        named = set(map(_name, _PLACEHOLDER.finditer(template)))
        if "text" not in named:
            raise CrawlsiftError("a template needs {text}, where the document goes")
    return template if "language" in named else f"{template}\n\nWrite in {{language}}."


def _name(placeholder: re.Match[str]) -> str:
    return (placeholder[1] or placeholder[2]).lower()
