"""The page as HTML. Its style and script are inside it, and nothing else may load or run."""

import base64
import hashlib
import os
import shlex
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from crawlsift.algorithms.pii.rule import MASKS
from crawlsift.errors import CrawlsiftError
from crawlsift.releases.explanation import MOST_FATES
from crawlsift.releases.profile import BYTES_PER_TOKEN
from crawlsift.releases.release import Release
from crawlsift.report import fates, wording
from crawlsift.report.catalogue import Catalogue
from crawlsift.report.sheet import Sheet
from crawlsift.report.totals import listed, totals
from crawlsift.storage.failures import attempt

MOST_SAVED_RELEASES = 12


def served(store: str, name: str | None = None, version: int | None = None) -> str:
    """One release. Links to the others, and the explain box, go back to the server."""
    catalogue = Catalogue.read(store)
    shown = [catalogue.choose(name, version)] if catalogue.releases or name else []
    links = {
        _anchor(each): "?" + urlencode({"name": each.name, "version": each.version.number})
        for each in catalogue.releases
    }
    return _page(catalogue, shown, links, packed=None)


def save_report(
    store: str | os.PathLike[str],
    to: str | os.PathLike[str],
    name: str | None = None,
    version: int | None = None,
) -> Path:
    """Write the Datasets page as a file that needs no server: of one release, or of the latest."""
    if "://" in os.fspath(to):
        raise CrawlsiftError(f"Write the report to a file on this machine, then copy it to {to}.")
    catalogue = Catalogue.read(store)
    shown = [catalogue.choose(name, version)]
    if not name and version is None:
        shown = list(filter(totals, catalogue.current[:MOST_SAVED_RELEASES])) or shown
    indexed = fates.packable(shown)
    links = {_anchor(each): f"#{_anchor(each)}" for each in shown}
    packed = fates.packed(indexed, catalogue.takedowns)
    text = _page(catalogue, shown, links, packed=packed, indexed=list(map(_anchor, indexed)))
    path = Path(to).expanduser().absolute()
    with attempt(f"write {path}"):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode(errors="replace"))
    return path


def notice(message: str) -> str:
    """In place of a page that cannot be made."""
    return _environment().get_template("notice.html").render(message=message)


@cache
def policy() -> str:
    """The Content-Security-Policy."""
    style, script = (
        base64.b64encode(hashlib.sha256(_asset(name).encode()).digest()).decode()
        for name in ("page.css", "page.js")
    )
    return (
        f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; "
        "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; "
        "require-trusted-types-for 'script'"
    )


def _page(
    catalogue: Catalogue,
    shown: Sequence[Release],
    links: dict[str, str],
    packed: str | None,
    indexed: Sequence[str] = (),
) -> str:
    settings = {
        "command": shlex.join(["crawlsift", "explain", catalogue.address]),
        "current": list(map(_anchor, catalogue.current)),
        "indexed": indexed,
        "masks": list(MASKS.values()),
        "mostFates": MOST_FATES,
        "mostPages": fates.MOST_PACKED_PAGES,
    }
    template = _environment().get_template("store.html")
    return template.render(
        store=catalogue.address,
        releases=listed(catalogue.current),
        sheets=[Sheet(catalogue, release) for release in shown],
        links=links,
        packed=packed,
        settings=settings,
    )


def _anchor(release: Release) -> str:
    return f"{release.name}@{release.version.number}"


def _asset(name: str) -> Markup:
    return Markup((files(__package__) / "templates" / name).read_text("utf-8"))


def _tamed(value: Any) -> Any:
    """Every value that a template prints comes through here, and is then escaped."""
    return wording.visible(value) if type(value) is str else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_tamed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "anchor": _anchor,
        "binary": wording.binary,
        "counted": wording.counted,
        "exact": "{:,}".format,
        "meaning": wording.meaning,
        "measure": wording.measure,
        "percent": wording.percent,
        "short": wording.short,
        "signed": wording.signed,
    }
    environment.globals |= {"asset": _asset, "policy": policy, "BYTES_PER_TOKEN": BYTES_PER_TOKEN}
    return environment
