"""Fill Numba's cache with every algorithm's kernels, so that no task has to compile one.

A kernel is compiled for the types that it is called with, so this uses each as a run does.
"""

import sys
from importlib import import_module
from pathlib import Path
from pkgutil import walk_packages
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow as pa
from numba.core.dispatcher import Dispatcher

import crawlsift
from crawlsift import algorithms
from crawlsift.algorithms.bare_words import passages
from crawlsift.algorithms.draws import seeds_of
from crawlsift.algorithms.permutation import permuted
from crawlsift.steps.augment import Augment, next_alike
from crawlsift.steps.extractors import Extractor

TEXT = "How many of these words would a page have to share before it counts as a quotation?"


def use_kernels(scratch: Path) -> None:
    (benchmark := scratch / "benchmark.txt").write_text(TEXT)
    overrides = {"filter.decontamination.benchmarks": str(benchmark), "dedup.long_repeats": 50}
    crawlsift.run("sample", scratch / "store", overrides=overrides, workers=1)
    crawlsift.mask_pii(crawlsift.extract_text(f"<p>{TEXT}"))
    Extractor(name="resiliparse")(TEXT.encode())
    texts = pa.array([TEXT])
    Augment(delete_words=0.1)(texts, seeds_of([TEXT], 0), next_alike(texts))
    list(passages(texts, 1))
    permuted(0, 1, 1, np.uint64(0))


def uncompiled() -> set[str]:
    modules = walk_packages(algorithms.__path__, f"{algorithms.__name__}.")
    values = (value for module in modules for value in vars(import_module(module.name)).values())
    return {
        f"{value.__module__}.{value.__name__}"
        for value in values
        if isinstance(value, Dispatcher) and value.stats.cache_path and not _is_cached(value)
    }


def _is_cached(kernel: Dispatcher) -> bool:
    module = kernel.__module__.rpartition(".")[2]
    return any(Path(kernel.stats.cache_path).glob(f"{module}.{kernel.__name__}-*.nbi"))


with TemporaryDirectory() as folder:
    use_kernels(Path(folder))
if missed := uncompiled():
    sys.exit(f"Call these from {__file__}: {', '.join(sorted(missed))}")
