"""The base of everything that a recipe can set."""

import os
from functools import cache
from importlib.metadata import version
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

library_version = cache(version)
"""Looking one up searches the disk, and every shard's address needs some."""


def several(typed: object) -> object:
    """A list, from one string with commas or from a lone path."""
    if isinstance(typed, str):
        return [name.strip() for name in typed.split(",")]
    entries = [typed] if isinstance(typed, os.PathLike) else typed
    if isinstance(entries, list | tuple):
        return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in entries]
    return typed


Names = Annotated[tuple[Annotated[str, Field(min_length=1)], ...], BeforeValidator(several)]
Share = Annotated[float, Field(ge=0, le=1)]


class Settings(BaseModel):
    """Each field supplies its default, validation, documentation and part of an address."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False
    )

    def models(self) -> dict[str, str]:
        """What else decides the result: a digest or version per model or library, by name."""
        sections = [value for _, value in self if isinstance(value, Settings)]
        return {name: mark for section in sections for name, mark in section.models().items()}
