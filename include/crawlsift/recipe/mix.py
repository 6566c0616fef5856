"""A mix file: which releases to draw from, how many tokens, and in what shares."""

import os
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field, field_validator

from crawlsift.recipe.amounts import OFF, Part, Weights, amount
from crawlsift.recipe.layers import checked, layer_of
from crawlsift.recipe.yaml_files import read_layer
from crawlsift.settings import Settings
from crawlsift.steps.augment import Augment

AXES = ("sources", "languages", "tlds", "quality")
OTHER = "other"
"""Stands for every language, top-level domain or score that is not named."""


class Mix(Settings):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    name: str | None = None
    """What to call the release. By default the file's name."""
    sources: Weights = Field(min_length=1)
    """Releases, or patterns such as CC-MAIN-2025-*. A release belongs to the first that fits."""
    tokens: Annotated[int, BeforeValidator(amount), Field(gt=0, lt=1 << 53)] | None = None
    """The training split's budget. By default as many as the sources hold."""
    tokenizer: str | None = None
    """What counts tokens: a name on the Hugging Face Hub, or a file. By default an estimate."""
    end_of_text: str | None = None
    """The tokenizer's token that ends a document, if its files do not say."""
    languages: Weights = Field(default_factory=dict)
    """Weights by language code."""
    tlds: Weights = Field(default_factory=dict)
    """Weights by the end of the domain, such as edu or ac.uk. The longest that fits counts."""
    quality: Weights = Field(default_factory=dict)
    """Weights by band of `quality_score`, named after its lowest score."""
    site_cap: Part | None = None
    """The most of the budget that one registered domain may take, repeats included."""
    synthetic_cap: Part | None = Field(None, lt=1)
    """The most of the training split that synthetic releases may take."""
    max_copies: int = Field(4, ge=1, le=40)
    """How often a document may appear, up to 40. Four epochs cost little (Muennighoff, 2023)."""
    duplicate_power: float = Field(0, ge=-2, le=2)
    """A document's chance is in proportion to (1 + `duplicate_count`) to this power, -2 to 2."""
    dedup: Literal["near", "exact"] | None = "near"
    """Which duplicates across the sources to remove."""
    validation: Annotated[float, BeforeValidator(amount), Field(ge=0)] | None = 0.01
    """The validation split's size: a share of the budget, or a number of tokens."""
    augment: Augment = Augment()
    """Noise for the training split."""
    tolerance: Part = Field(0.01, lt=1)
    """How far a share or the budget may land from its target, as a part of that target.
    At 1%, a target of 20% may be 19.8% to 20.2%."""
    seed: int = 0
    """Decides the sample, the split, the order and the noise."""

    def shares(self) -> dict[str, dict[str, float]]:
        """The targets, for each axis that has weights."""
        tables = {axis: getattr(self, axis) for axis in AXES}
        return {
            axis: {name: each / sum(table.values()) for name, each in table.items() if each}
            for axis, table in tables.items()
            if any(table.values())
        }

    def source_of(self, release: str) -> str | None:
        """The entry of `sources` that takes a release in, if one does."""
        entry = next((each for each in self.sources if fnmatchcase(release, each)), None)
        return None if entry is None or self.sources[entry] == 0 or release == self.name else entry

    @field_validator("languages", "tlds")
    @classmethod
    def _read_codes(cls, weights: dict[str, Any]) -> dict[str, Any]:
        return _renamed(weights, [name.lower().lstrip("*.") for name in weights])

    @field_validator("quality")
    @classmethod
    def _read_bands(cls, weights: dict[str, Any]) -> dict[str, Any]:
        names = [OTHER if name.lower() == OTHER else f"{amount(name):g}" for name in weights]
        return _renamed(weights, names)

    @field_validator("dedup", mode="before")
    @classmethod
    def _read_switch(cls, typed: object) -> object:
        word = str(typed).lower()
        if word not in ("near", "exact", "on", "true", *OFF):
            raise ValueError("give near, exact or off")
        return None if word in OFF else "exact" if word == "exact" else "near"

    @field_validator("augment", mode="before")
    @classmethod
    def _read_chances(cls, typed: object) -> object:
        if isinstance(typed, Mapping):
            return {name: amount(chance) for name, chance in typed.items()}
        return typed or {}

    @field_validator("validation")
    @classmethod
    def _is_plain(cls, size: float | None) -> float | None:
        if size and 1 <= size <= 100:
            raise ValueError("give a share under 100%, such as 1%, or tokens, such as 5M")
        return size or None


def _renamed(weights: dict[str, Any], names: list[str]) -> dict[str, Any]:
    if repeated := [name for name in names if names.count(name) > 1]:
        raise ValueError(f"'{repeated[0]}' is there twice")
    return dict(zip(names, weights.values(), strict=True))


def load_mix(
    file: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    name: str | None = None,
) -> Mix:
    """A YAML file, with overrides such as `{"languages.zh": 30}`. The result has a name."""
    path = Path(file).expanduser()
    layers = [{"name": path.stem}, read_layer(path, "mix file", AXES), layer_of(overrides)]
    mix = checked(Mix, layers, f"The mix file {path}")
    changes = {"name": name or mix.name or path.stem}
    # A worker's current folder is seldom the file's.
    if mix.tokenizer and os.path.exists(beside := path.parent / mix.tokenizer):  # noqa: PTH110
        changes["tokenizer"] = str(beside.absolute())
    return mix.model_copy(update=changes)
