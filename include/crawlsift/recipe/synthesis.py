"""What a synthesis can be set to: what is rewritten and how, and then a recipe's own sections."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field, JsonValue, field_validator

from crawlsift.recipe.amounts import amount
from crawlsift.recipe.layers import checked, layer_of
from crawlsift.recipe.sections import DedupSettings, FilterSettings, Recipe, ValidateSettings
from crawlsift.recipe.yaml_files import read_layer
from crawlsift.settings import Settings
from crawlsift.steps.language_codes import Codes, read_codes
from crawlsift.steps.vetting import Vetting

_CARRIED = ("language", "safety", "decontamination", "toxicity", "pii")
"""The source's guards. Its rules and classifiers were chosen for web pages."""
_FOR_ANSWERS = {
    "filter.language.keep": [],
    # Questions and lists echo their subject, and are laid out as spam is. `vetting` finds loops.
    "filter.rules": {
        "noise": {"max_echoes": None, "max_sentence_words": None},
        "gopher": {
            "min_words": 30,
            "max_hashes": None,
            "max_bullet_lines": None,
            "min_lettered_tokens": 0.4,
        },
        "repetition": None,
        "fineweb": None,
    },
}
_NOT_EXTRA = ("model", "messages", "stream", "n", "max_tokens", "max_completion_tokens")


class Selection(Settings):
    languages: Codes = ()
    """Rewrite only documents in these."""
    min_score: float | None = None
    """Rewrite only documents with this `quality_score` or more."""
    sample: int | float | None = None
    """Of those, a number, or a share. A larger sample contains a smaller one."""
    seed: int = 0
    """Decides the sample."""

    @field_validator("sample", mode="before")
    @classmethod
    def _read_size(cls, typed: object) -> int | float | None:
        size = 1.0 if typed is None else amount(typed)
        is_share = typed is None or "%" in str(typed) or size < 1 or str(typed) == "1.0"
        if size <= 0 or (size > 1 if is_share else size % 1):
            raise ValueError("give a number of documents, such as 1000, or a share, such as 5%")
        return int(size) if not is_share else size if size < 1 else None


class Synthesis(Settings):
    model: str = Field(min_length=1)
    """The model, as the server names it."""
    style: str = Field(min_length=1)
    """A built-in style, or a template's file."""
    language: str | None = None
    """What to answer in. By default, each document's own language."""
    piece_bytes: int = Field(3000, ge=200, le=1 << 20)
    """A longer document is split. This is about 750 tokens, or 1,000 Han characters."""
    min_piece_bytes: int = Field(100, ge=1)
    """A shorter piece is not sent: a model would have to make its answer up."""
    max_tokens: int = Field(1536, gt=0)
    """The most tokens in an answer, with any reasoning."""
    temperature: float | None = Field(0.5, ge=0, le=2)
    """The default is Nemotron-CC's. Off leaves it to the server."""
    top_p: float | None = Field(0.9, gt=0, le=1)
    """The default is Nemotron-CC's. Off leaves it to the server."""
    extra: dict[str, JsonValue] = Field(default_factory=dict)
    """More fields for each request, such as `seed`."""

    def sampling(self) -> dict[str, JsonValue]:
        own = self.model_dump(include={"max_tokens", "temperature", "top_p"}, exclude_none=True)
        return own | self.extra

    @field_validator("language")
    @classmethod
    def _read_code(cls, typed: object) -> str | None:
        if len(codes := read_codes(typed)) > 1:
            raise ValueError("give one language to answer in")
        return codes[0] if codes else None

    @field_validator("extra")
    @classmethod
    def _is_extra(cls, fields: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if own := [name for name in _NOT_EXTRA if name in fields]:
            raise ValueError(f"'{own[0]}' cannot be set here")
        return fields


class SynthesisSettings(Settings):
    selection: Selection = Selection()
    synthesis: Synthesis
    vetting: Vetting = Vetting()
    filter: FilterSettings = FilterSettings()
    dedup: DedupSettings | None = DedupSettings()
    validation: ValidateSettings = ValidateSettings()

    def recipe(self) -> Recipe:
        return Recipe(filter=self.filter, dedup=self.dedup, validation=self.validation)


def load_synthesis(
    source: Mapping[str, Any], file: str | os.PathLike[str] | None, *changes: Mapping[str, Any]
) -> SynthesisSettings:
    """The guards in the source's recipe, changed by a YAML file and then by each of `changes`."""
    filters, dedup = source.get("filter") or {}, source.get("dedup") or {}
    carried = {f"filter.{name}": filters[name] for name in _CARRIED if filters.get(name)}
    # With the same index, the two can be mixed.
    carried |= {"dedup.minhash": dedup["minhash"]} if dedup else {}
    layers: list[dict[str, Any]] = [carried, _FOR_ANSWERS]
    if file:
        layers.append(read_layer(Path(file).expanduser(), "settings file"))
    return checked(SynthesisSettings, [*layers, *map(layer_of, changes)], "The synthesis")
