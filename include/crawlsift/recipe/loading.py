"""From a YAML file of settings, and overrides, to checked settings or one clear message."""

import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import reduce
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from crawlsift.errors import CrawlsiftError
from crawlsift.recipe.sections import Recipe
from crawlsift.settings import Settings
from crawlsift.storage.failures import attempt

Tree = dict[str, Any]
S = TypeVar("S", bound=Settings)

_BUILT_IN = Path(__file__).with_name("builtin")
_SWITCHES: dict[str, Tree | None] = {
    **dict.fromkeys(("off", "false", "no")),
    **{word: {} for word in ("on", "true", "yes")},
}


def built_in_recipes() -> list[str]:
    return sorted(path.stem for path in _BUILT_IN.glob("*.yaml"))


def load_recipe(
    recipe: str | os.PathLike[str] = "default", overrides: Mapping[str, Any] | None = None
) -> Recipe:
    """A built-in recipe or a YAML file, with overrides such as `{"filter.pii": "off"}`."""
    layers = [*_layers(os.fspath(recipe), Path()), dict(overrides or {})]
    return checked(Recipe, layers, "The recipe", also_known=["extends"])


def checked(
    kind: type[S], layers: Iterable[Tree], subject: str, also_known: Sequence[str] = ()
) -> S:
    """The settings that the layers amount to, each changing those before it."""
    try:
        return kind.model_validate(reduce(lambda a, b: _merged(kind, a, b), layers, Tree()))
    except ValidationError as error:
        faults = "; ".join(_explain(fault, [*also_known, *_keys(kind)]) for fault in error.errors())
        raise CrawlsiftError(f"{subject} is not valid: {faults}") from None


def read_layer(path: Path, subject: str, tables: Container[str] = ()) -> Tree:
    """A file's settings. The keys inside those named in `tables` are names, and stay as typed."""
    with attempt(f"read {path}"):
        tree = _parse(path.read_bytes(), f"{subject} {path}", tables) or {}
    if not isinstance(tree, dict):
        raise CrawlsiftError(f"{subject} {path} should be a mapping of sections to settings.")
    return tree


def parse_overrides(assignments: Iterable[str]) -> Tree:
    """Overrides from `KEY=VALUE` strings, whose values are YAML."""
    overrides = {}
    for assignment in filter(str.strip, assignments):
        key, equals, value = assignment.partition("=")
        if not (equals and value.strip()):
            raise CrawlsiftError(f"'{assignment}' sets nothing: write KEY=VALUE.")
        overrides[key.strip()] = _parse(value.encode(), f"The value of {key}")
    return overrides


def _layers(name: str, folder: Path, seen: tuple[Path, ...] = ()) -> list[Tree]:
    """A recipe's settings, after those of the recipes that it extends."""
    built_in = name.lower() in built_in_recipes()
    # Unlike pathlib, os.path does not raise for a name that no file could have.
    typed = os.path.expanduser(name)  # noqa: PTH111
    path = _BUILT_IN / f"{name.lower()}.yaml" if built_in else folder / typed
    if not os.path.isfile(path):  # noqa: PTH113
        names = ", ".join(built_in_recipes())
        raise CrawlsiftError(f"There is no recipe '{name}': give a YAML file, or one of {names}.")
    if (path := path.resolve()) in seen:
        raise CrawlsiftError(f"The recipe {path} extends itself.")
    tree = {_normal(key): value for key, value in read_layer(path, "The recipe").items()}
    parent = tree.pop("extends", None)
    return [*(_layers(str(parent), path.parent, (*seen, path)) if parent else ()), tree]


class _Constructor(SafeConstructor):
    tables: Container[str] = ()

    def construct_scalar(self, node: Any) -> Any:
        """JSON escapes an emoji as two halves, which YAML leaves apart."""
        return super().construct_scalar(node).encode("utf-16", "surrogatepass").decode("utf-16")

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """A key with nothing after it changes nothing. As null, `pii:` would turn masking off."""
        node.value = [(k, v) for k, v in node.value if v.value or not v.tag.endswith(":null")]
        for key, value in node.value:
            if _normal(key.value) in self.tables:
                _keep_names(value)
        return super().construct_mapping(node, deep)


def _keep_names(node: Any) -> None:
    """The name 2024.10 is no number, and one with nothing after it must not vanish."""
    if isinstance(node, MappingNode):
        for name, value in node.value:
            _keep_names(name)
            value.value = "null" if value.tag.endswith(":null") else value.value
    elif isinstance(node, SequenceNode):
        for entry in node.value:
            _keep_names(entry)
    elif isinstance(node, ScalarNode):
        node.tag = "tag:yaml.org,2002:str"


# A release may be named after a day.
_Constructor.add_constructor("tag:yaml.org,2002:timestamp", SafeConstructor.construct_yaml_str)


def _parse(document: bytes, subject: str, tables: Container[str] = ()) -> Any:
    # Unlike PyYAML, this refuses a repeated key, and reads `no` as Norwegian.
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _Constructor
    yaml.constructor.tables = tables
    try:
        return yaml.load(document)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        where = f" on line {mark.line + 1}" if mark else ""
        problem = getattr(error, "problem", None) or f"{str(error).splitlines()[0]}; save as UTF-8"
        raise CrawlsiftError(f"{subject} is not valid YAML{where}: {problem}.") from None
    # What ruamel.yaml raises for `!!int x`, or for a list that holds itself.
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise CrawlsiftError(f"{subject} has a value that cannot be read ({error}).") from None


def _merged(section: type[Settings], base: Tree, changes: Mapping[str, Any]) -> Tree:
    """Sections merge and values replace. A dotted key stands for nested ones."""
    result = dict(base)
    for dotted, value in changes.items():
        head, _, rest = str(dotted).partition(".")
        key, value = _normal(head), {rest: value} if rest else value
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
    if str(value).lower() in ("off", "false") and NoneType in get_args(kind):
        return None
    if get_origin(kind) is tuple and isinstance(value, int | float):
        return str(value)
    # Otherwise pydantic would read `true` as the number 1.
    return str(value).lower() if isinstance(value, bool) else value


def _normal(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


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


def _explain(fault: ErrorDetails, known: list[str]) -> str:
    key = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing":
        return f"it must set '{key}'."
    if fault["type"] != "extra_forbidden":
        # pydantic adds the place in a list, or the member of a union, to the setting's name.
        setting = max((k for k in known if f"{key}.".startswith(f"{k}.")), key=len, default=key)
        cause = fault["msg"].removeprefix("Value error, ")
        if fault["type"] == "model_type":
            cause = "this is a section, so set the keys inside it"
        return f"{setting}: {cause} (got {fault['input']!r})"
    parent, _, leaf = key.rpartition(".")
    siblings = {k.rpartition(".")[2]: k for k in known if k.rpartition(".")[0] == parent}
    misplaced = [k for k in known if k.endswith(f".{leaf}")]
    misspelt = [siblings[name] for name in get_close_matches(leaf, siblings)]
    if guesses := misplaced + misspelt:
        return f"there is no setting '{key}'. Did you mean '{guesses[0]}'?"
    return f"there is no setting '{key}'. Its section has {', '.join(siblings)}."
