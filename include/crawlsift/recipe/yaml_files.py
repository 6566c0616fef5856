"""YAML as people write their settings in it, read into plain values or one clear message."""

from collections.abc import Container
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode, SequenceNode

from crawlsift.errors import CrawlsiftError
from crawlsift.storage.failures import attempt

Tree = dict[str, Any]


def read_layer(path: Path, kind: str, tables: Container[str] = ()) -> Tree:
    """A file's settings. The keys inside those named in `tables` are names, and stay as typed."""
    with attempt(f"read {path}"):
        if not path.is_file():
            raise CrawlsiftError(f"There is no {kind} at {path}.")
        tree = parse_yaml(path.read_bytes(), f"The {kind} {path}", tables) or {}
    if not isinstance(tree, dict):
        raise CrawlsiftError(f"The {kind} {path} should be a mapping of sections to settings.")
    return tree


def normal_key(key: object) -> str:
    return str(key).strip().lower().replace("-", "_")


class _Constructor(SafeConstructor):
    tables: Container[str] = ()

    def construct_scalar(self, node: Any) -> Any:
        """JSON escapes an emoji as two halves, which YAML leaves apart."""
        return super().construct_scalar(node).encode("utf-16", "surrogatepass").decode("utf-16")

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        """A key with nothing after it changes nothing. As null, `pii:` would turn masking off."""
        node.value = [(k, v) for k, v in node.value if v.value or not v.tag.endswith(":null")]
        for key, value in node.value:
            if normal_key(key.value) in self.tables:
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


def parse_yaml(document: bytes, subject: str, tables: Container[str] = ()) -> Any:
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
