"""Rewrite the table of settings in docs/recipes.md from the recipe's types."""

import json
from pathlib import Path

from pydantic_core import to_jsonable_python

from crawlsift.recipe import Recipe
from crawlsift.recipe.layers import sections_of

PAGE = Path(__file__).parent.parent / "docs/recipes.md"
HEADING = "| Setting | Default | Meaning |\n|---|---|---|\n"
DESCRIBED_ELSEWHERE = {"filter.rules"}


def rows(section, prefix=""):
    inner = sections_of(section)
    for name, field in section.model_fields.items():
        key = prefix + name
        if field.is_required():
            default = "required"
        elif name in inner:
            default = "on" if field.default else "off"
        elif field.default is None:
            default = "none"
        else:
            default = f"`{json.dumps(to_jsonable_python(field.default)).replace(chr(34), '')}`"
        if field.description or name not in inner:
            yield f"| `{key}` | {default} | {' '.join((field.description or '').split())} |\n"
        if name in inner and key not in DESCRIBED_ELSEWHERE:
            yield from rows(inner[name], f"{key}.")


def page():
    return PAGE.read_text().partition(HEADING)[0] + HEADING + "".join(rows(Recipe))


if __name__ == "__main__":
    PAGE.write_text(page())
