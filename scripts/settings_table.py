"""Rewrite the manual's tables of settings from their types."""

import json
import re
from pathlib import Path

from pydantic_core import to_jsonable_python

from crawlsift.recipe import Recipe
from crawlsift.recipe.layers import sections_of
from crawlsift.recipe.mix import Mix
from crawlsift.recipe.synthesis import SynthesisSettings

DOCS = Path(__file__).parent.parent / "docs"
HEADING = "| Setting | Default | Meaning |\n|---|---|---|\n"
# Each page's type, and those of its sections that another page describes.
PAGES = {
    DOCS / "recipes.md": (Recipe, {"filter.rules"}),
    DOCS / "training.md": (Mix, set()),
    DOCS / "synthesis.md": (SynthesisSettings, {"filter", "dedup", "validation"}),
}


def default_of(field, is_section):
    if field.is_required():
        return "required"
    default = field.get_default(call_default_factory=True)
    if is_section:
        return "on" if default else "off"
    if default is None:
        return "none"
    return f"`{json.dumps(to_jsonable_python(default)).replace(chr(34), '')}`"


def rows(section, elsewhere, prefix=""):
    inner = sections_of(section)
    for name, field in section.model_fields.items():
        key, meaning = prefix + name, " ".join((field.description or "").split())
        if meaning or name not in inner:
            yield f"| `{key}` | {default_of(field, name in inner)} | {meaning} |\n"
        if name in inner and key not in elsewhere:
            yield from rows(inner[name], elsewhere, f"{key}.")


def rewritten(page):
    before, after = re.split(rf"{re.escape(HEADING)}(?:\|.*\n)*", page.read_text())
    return before + HEADING + "".join(rows(*PAGES[page])) + after


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(rewritten(page))
