"""Everything that a user calls on a store, by command, Python and DAG, small and large.

A cell has CPU seconds, then seconds by the clock. Each call has one worker and its own copy of the
store. Commands and DAGs include their start-up; Python has made every call once before.

The DAGs run under `airflow dags test`, so airflow_overhead.py has what a scheduler adds. Without
one, `takedown` cannot start `amend_release`, so only the latter is timed. The DAG `gc` has one
short task, so its time is nearly all Airflow's own start-up.
"""

import json
import os
import shutil
import subprocess
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import crawlsift
from crawlsift.exports.writers import WRITERS
from crawlsift.releases.takedowns import Takedowns
from crawlsift.storage.sources import open_store
from export_corpus import gpt2_tokens, make_release
from measuring import arguments, command, cpu_seconds, in_new_process, show
from planting import url

ROOT = Path(__file__).resolve().parent.parent
TIMES_LARGER = 200
PAGE = url(7)
EMPTY_DAG = "from airflow.sdk import DAG\ndag = DAG('empty')"


def airflow(*words):
    ended = subprocess.run([ROOT / "scripts/airflow", *words], capture_output=True, text=True)
    assert not ended.returncode, ended.stdout + ended.stderr


def run_dag(dag, **form):
    airflow("dags", "test", dag, "--conf", json.dumps(form, default=str))


def amend_release(store):
    Takedowns.record(open_store(store), [], [PAGE])
    run_dag("amend_release", store=store)


def read_documents(store):
    for batch in crawlsift.open_release(store).documents():
        batch.to_pylist()


def calls_on(store, to, mix_file):
    """For each operation: its calls by command, by Python and by DAG."""

    def export(name):
        tokens = gpt2_tokens() if WRITERS[name].tokens_only else {}
        options = {"format": name, "workers": 1, **tokens}
        return (
            lambda: command("export", store, to=to, **options),
            lambda: crawlsift.export(store, to, **options),
            None,
        )

    return {
        "`list`": (lambda: command("list", store), lambda: crawlsift.list_releases(store), None),
        "`explain`": (
            lambda: command("explain", store, PAGE),
            lambda: crawlsift.explain(store, PAGE),
            None,
        ),
        "`verify`": (
            lambda: command("verify", store),
            lambda: crawlsift.open_release(store).verify(),
            None,
        ),
        "`cat`": (lambda: command("cat", store), lambda: read_documents(store), None),
        "`report`": (
            lambda: command("report", store, to=to),
            lambda: crawlsift.save_report(store, to),
            None,
        ),
        "`takedown` of a page": (
            lambda: command("takedown", store, url=PAGE, workers=1),
            lambda: crawlsift.take_down(store, urls=PAGE, workers=1),
            lambda: amend_release(store),
        ),
        "`gc`": (
            lambda: command("gc", store, "--yes"),
            lambda: crawlsift.collect_garbage(store, remove=True),
            lambda: run_dag("gc", store=store, remove=True),
        ),
        "`mix`, which the DAG also exports": (
            lambda: command("mix", mix_file, store=store, workers=1),
            lambda: crawlsift.mix(mix_file, store, workers=1),
            lambda: run_dag("build_training_set", store=store, mix_file=mix_file, export_to=to),
        ),
        **{f"`export` to `{name}`": export(name) for name in WRITERS},
    }


def timed(call):
    cpu, start = cpu_seconds(), time.perf_counter()
    call()
    seconds = cpu_seconds() - cpu, time.perf_counter() - start
    return "; ".join(f"{each:.{1 if each >= 1 else 2}f}" for each in seconds)


def show_calls(releases, scratch):
    folder, mix_file = scratch / "copy", scratch / "training.yaml"
    mix_file.write_text("sources: [main]")

    def cell(call, release):
        shutil.copytree(release.store.address, folder / "store", copy_function=os.link)
        seconds = timed(call)
        shutil.rmtree(folder)
        return seconds

    def row(name, by_command, in_python, by_dag):
        cell(in_python, releases[0])
        ways = by_command, in_python, by_dag
        return [name, *(cell(way, each) if way else "" for way in ways for each in releases)]

    calls = calls_on(folder / "store", folder / "made", mix_file)
    sizes = " and ".join(f"{each.manifest.documents:,}" for each in releases)
    heading = [name for way in ("Command", "Python", "DAG") for name in (f"{way}, small", "large")]
    rows = [row(name, *ways) for name, ways in calls.items()]
    show(f"CPU seconds; seconds, on releases of {sizes} documents", ["", *heading], rows)


def parse(path):
    from airflow.dag_processing.dagbag import DagBag

    def load():
        bag = DagBag(path)
        assert bag.dags, bag.import_errors

    return timed(load)


def parse_each(paths, is_preloaded):
    """Each in a fork, as the DAG processor does it."""
    parse(paths[0])
    if is_preloaded:
        from crawlsift_airflow.preloaded import _MODULES

        for module in _MODULES:
            import_module(module)
    return [in_new_process(parse, path, start="fork") for path in paths]


def show_parsing(scratch):
    (empty := scratch / "empty.py").write_text(EMPTY_DAG)
    paths = [empty, *sorted(ROOT.glob("dags/*.py"))]
    columns = (in_new_process(parse_each, paths, is_preloaded) for is_preloaded in (True, False))
    rows = zip((f"`{path.name}`" for path in paths), *columns, strict=True)
    heading = ["", "With the engine preloaded", "In any other Airflow"]
    show("Parsing a DAG file: CPU seconds; seconds", heading, rows)


def main(data, megabytes):
    with TemporaryDirectory() as folder:
        scratch, sizes = Path(folder), (megabytes / TIMES_LARGER, megabytes)
        os.environ |= dict.fromkeys(["AIRFLOW_HOME", "CRAWLSIFT_AIRFLOW_HOME"], f"{folder}/airflow")
        os.environ["AIRFLOW__LOGGING__LOGGING_LEVEL"] = "ERROR"
        airflow("db", "migrate")
        releases = [make_release(data, scratch / str(size), size, "dedup") for size in sizes]
        show_calls(releases, scratch)
        show_parsing(scratch)


if __name__ == "__main__":
    main(**arguments(__doc__, "data", megabytes=100))
