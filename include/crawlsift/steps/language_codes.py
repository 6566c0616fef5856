"""One code for each language, however a user, an input row or a model spells it."""

from functools import lru_cache
from typing import Annotated

import langcodes
from pydantic import BeforeValidator

from crawlsift.documents import UNDETERMINED

# Labels that do not mean what ISO 639 says: Wikipedia's, which lid.176 uses, and CLD2's own.
_MODEL_LABELS = {
    "als": "gsw",
    "eml": "egl",
    "un": UNDETERMINED,
    "xx-Bugi": "bug",
    "xx-Goth": "got",
    "zzp": UNDETERMINED,
}
# Models differ in which of each pair they say, and a recipe must work with all of them.
_SYNONYMS = {"fil": "tl", "nb": "no", "zxx": UNDETERMINED}


@lru_cache(4096)
def iso_code(tag: str) -> str | None:
    """Two letters where the language or its macrolanguage has them, else three, if it is valid."""
    if not langcodes.tag_is_valid(tag):
        return None
    language = langcodes.Language.get(tag)
    broader = language.prefer_macrolanguage().language or UNDETERMINED
    code = broader if len(broader) == 2 else language.language or UNDETERMINED
    return _SYNONYMS.get(code, code)


def code_of_label(label: str) -> str | None:
    return _MODEL_LABELS.get(label) or iso_code(label.partition("_")[0])


def read_codes(typed: object) -> list[str]:
    """From a list, or from one string with commas or spaces."""
    entries = typed if isinstance(typed, list | tuple | set) else [typed]
    codes = set()
    for name in " ".join(str(e) for e in entries if e is not None).replace(",", " ").split():
        if (code := iso_code(name)) is None or code == UNDETERMINED:
            raise ValueError(f"{name!r} is not an ISO 639 language code, such as en, zh or ceb")
        codes.add(code)
    return sorted(codes)


Codes = Annotated[tuple[str, ...], BeforeValidator(read_codes)]
