"""Common Crawl in, a validated, training-ready dataset out."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawlsift.errors import CrawlsiftError as CrawlsiftError
    from crawlsift.exports.export import Export as Export
    from crawlsift.exports.export import open_export as open_export
    from crawlsift.exports.records import list_exports as list_exports
    from crawlsift.exports.tokenizer_files import load_tokenizer as load_tokenizer
    from crawlsift.jobs.garbage import collect_garbage as collect_garbage
    from crawlsift.releases.explanation import explain as explain
    from crawlsift.releases.release import Release as Release
    from crawlsift.releases.release import list_releases as list_releases
    from crawlsift.releases.release import open_release as open_release
    from crawlsift.report.page import save_report as save_report
    from crawlsift.runners.exporting import export as export
    from crawlsift.runners.local import run as run
    from crawlsift.runners.local import take_down as take_down
    from crawlsift.runners.mixing import mix as mix
    from crawlsift.runners.training import train_classifier as train_classifier
    from crawlsift.sifting import sift as sift
    from crawlsift.steps.step import Outcome as Outcome
    from crawlsift.steps.step import Rejection as Rejection
    from crawlsift.text import extract_text as extract_text
    from crawlsift.text import mask_pii as mask_pii

# Flink's workers replace `print`, and Numba will not load unless it finds it under its own name.
vars(sys.modules[print.__module__]).setdefault(print.__name__, print)

# Loaded on first use, so that `crawlsift --help` does not wait for Arrow and Numba.
_MODULES = {
    "CrawlsiftError": "errors",
    "Export": "exports.export",
    "Outcome": "steps.step",
    "Rejection": "steps.step",
    "Release": "releases.release",
    "collect_garbage": "jobs.garbage",
    "explain": "releases.explanation",
    "export": "runners.exporting",
    "extract_text": "text",
    "list_exports": "exports.records",
    "list_releases": "releases.release",
    "load_tokenizer": "exports.tokenizer_files",
    "mask_pii": "text",
    "mix": "runners.mixing",
    "open_export": "exports.export",
    "open_release": "releases.release",
    "run": "runners.local",
    "save_report": "report.page",
    "sift": "sifting",
    "take_down": "runners.local",
    "train_classifier": "runners.training",
}
__all__ = list(_MODULES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'crawlsift' has no attribute {name!r}")
        return getattr(import_module(f"crawlsift.{_MODULES[name]}"), name)
