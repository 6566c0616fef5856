"""Common Crawl in, a validated, training-ready dataset out."""

import sys

import lazy_loader

# Flink's workers replace `print`, and Numba will not load unless it finds it under its own name.
vars(sys.modules[print.__module__]).setdefault(print.__name__, print)

# The names in __init__.pyi load on first use, so that `--help` does not wait for Arrow and Numba.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
