"""From layers of typed values to checked settings, or to a message that names each mistake."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import reduce
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.yaml_files import Tree, normal_key
from crawlsift.settings import Settings

S = TypeVar("S", bound=Settings)

_SWITCHES: dict[str, Tree | None] = {
    **dict.fromkeys(("off", "false", "no")),
    **{word: {} for word in ("on", "true", "yes")},
}


def checked(
    kind: type[S], layers: Iterable[Tree], subject: str, also_known: Sequence[str] = ()
) -> S:
    """The settings that the layers amount to, each changing those before it."""
    try:
        return kind.model_validate(reduce(lambda a, b: _merged(kind, a, b), layers, Tree()))
    except ValidationError as error:
        known, faults = [*also_known, *_keys(kind)], dict[str, str]()
        for fault in error.errors():
            # pydantic reports again for each other member of a union, and for an emptied list.
            faults.setdefault(*_explain(fault, known))
        gap = "\n  " if len(faults) > 1 else " "
        raise CrawlsiftError(gap.join([f"{subject} is not valid:", *faults.values()])) from None


def layer_of(overrides: object) -> Tree:
    if overrides and not isinstance(overrides, Mapping):
        raise CrawlsiftError('Give overrides as a dict, such as {"filter.rules": "off"}.')
    return dict(overrides) if isinstance(overrides, Mapping) else {}


def _merged(section: type[Settings], base: Tree, changes: Mapping[str, Any]) -> Tree:
    """Sections merge and values replace. A dotted key stands for nested ones."""
    result = dict(base)
    for dotted, value in changes.items():
        head, _, rest = str(dotted).partition(".")
        key, value = normal_key(head), {rest: value} if rest else value
        before = result[key] if isinstance(result.get(key), dict) else {}
        if inner := sections_of(section).get(key):
            value = _SWITCHES.get(str(value).lower(), value)
            if isinstance(value, str) and "name" in inner.model_fields:
                value = {"name": value}
            if isinstance(value, Mapping):
                value = _merged(inner, before, value)
        elif field := section.model_fields.get(key):
            value = before | value if rest else _plain(value, field.annotation)
        result[key] = value
    return result


def _plain(value: object, kind: object) -> object:
    if str(value).lower() in ("off", "false"):
        if NoneType in get_args(kind):
            return None
        if get_origin(kind) is tuple:
            return []
    if get_origin(kind) is tuple and isinstance(value, int | float):
        return str(value)
    # Otherwise pydantic would read `true` as the number 1.
    return str(value).lower() if isinstance(value, bool) else value


def sections_of(section: type[Settings]) -> dict[str, type[Settings]]:
    return {
        name: kind
        for name, field in section.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if get_origin(field.annotation) is not tuple
        if isinstance(kind, type) and issubclass(kind, Settings)
    }


def _keys(section: type[Settings]) -> Iterator[str]:
    yield from section.model_fields
    for name, inner in sections_of(section).items():
        yield from (f"{name}.{key}" for key in _keys(inner))


def _explain(fault: ErrorDetails, known: list[str]) -> tuple[str, str]:
    """The setting at fault, and a sentence about it."""
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return key, f"it must set '{key}'."
    if fault["type"] == "extra_forbidden":
        return key, f"there is no setting '{key}'. {_hint(key, known)}"
    # pydantic adds the place in a list, or the member of a union, to the setting's name.
    setting = max((k for k in known if f"{key}.".startswith(f"{k}.")), key=len, default=key)
    cause = fault["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if fault["type"] == "model_type" and (inner := _names_in(setting, known)):
        cause = f"this is a section, so set the keys inside it, which are {', '.join(inner)}"
    elif fault["type"] == "tuple_type":
        cause = "it should be a list, such as [a, b]"
    return setting, f"{setting}: {cause} (got {fault['input']!r})."


def _hint(key: str, known: list[str]) -> str:
    section, _, leaf = key.rpartition(".")
    siblings = _names_in(section, known)
    misplaced = [k for k in known if k.endswith(f".{leaf}")]
    misspelt = [siblings[name] for name in get_close_matches(leaf, siblings)]
    if guesses := misplaced + misspelt:
        return f"Did you mean '{guesses[0]}'?"
    return f"Its section has {', '.join(siblings)}." if siblings else ""


def _names_in(section: str, known: list[str]) -> dict[str, str]:
    """The full key of each."""
    return {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == section}
