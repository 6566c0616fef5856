"""`python -m crawlsift_airflow.preloaded ARGS...` is `airflow ARGS...` with the engine imported.

Airflow forks a process for each task and for each parse of a DAG. Forked from this one, they start
with the imports that are otherwise most of a short task's cost.
"""

import gc
from importlib import import_module
from pkgutil import iter_modules

from airflow.__main__ import main
from numba.core.registry import cpu_target

from crawlsift import jobs

_MODULES = (
    *(module.name for module in iter_modules(jobs.__path__, f"{jobs.__name__}.")),
    "crawlsift_airflow.children",
    "crawlsift_airflow.forms",
    "pandas",  # Arrow imports it at its first array, which nearly every task makes.
)

if __name__ == "__main__":
    for module in _MODULES:
        import_module(module)
    # Numba would load its own library at each task's first kernel, in half a second.
    cpu_target.target_context.refresh()
    # Otherwise a child's first collection would copy every page that holds one of these objects.
    gc.freeze()
    main()  # type: ignore[no-untyped-call]
