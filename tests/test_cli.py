import json
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest
from typer.testing import CliRunner

import crawlsift
from corpus import prose, run, write_rows
from crawlsift.cli import app
from crawlsift.summaries.release import published


def command(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "crawlsift", *map(str, arguments)], capture_output=True, text=True
    )


@pytest.fixture
def rows(tmp_path):
    return write_rows(tmp_path / "in.jsonl", [prose(1), prose(1), "中文\u2028文本"])


def test_run_then_list_cat_and_verify(rows, tmp_path):
    store = tmp_path / "store"
    ran = command("run", rows, "--store", store, "--recipe", "dedup", "--set", "dedup.minhash=off")
    release = crawlsift.open_release(store)
    assert (ran.returncode, ran.stderr) == (0, "")
    assert ["exact_duplicate", "1"] in [line.split() for line in ran.stdout.splitlines()]
    assert release.location in ran.stdout
    assert release.location in command("list", store).stdout
    printed = command("cat", store).stdout.split("\n")[:-1]
    assert [json.loads(line)["text"] for line in printed] == [prose(1), "中文\u2028文本"]
    assert json.loads(command("cat", store, "--rejected").stdout)["reason"] == "exact_duplicate"
    assert command("verify", store).returncode == 0


def test_verify_names_every_changed_missing_and_stray_file(rows, tmp_path):
    folder = Path(run(rows, tmp_path / "store").location)
    (folder / "README.md").write_text("Changed.")
    (folder / "data/und/part-00000.parquet").rename(folder / "data/und/\x1b[2J.parquet")
    verified = command("verify", tmp_path / "store")
    assert verified.returncode == 1
    assert "README.md does not match its checksum" in verified.stderr
    assert "part-00000.parquet is missing" in verified.stderr
    assert r"\x1b[2J.parquet is not in the manifest" in verified.stderr


def test_a_run_says_what_it_replaces_and_verify_checks_every_release(rows, tmp_path):
    store, fewer = tmp_path / "store", write_rows(tmp_path / "fewer.jsonl", [prose(2)])
    assert "replaces" not in published(run(rows, store))
    assert "It replaces version 1, of 2 documents" in published(run(fewer, store))
    Path(run(rows, store, name="a").location, "manifest.json").unlink()
    verified = CliRunner().invoke(app, ["verify", str(store)])
    assert verified.stdout.startswith("main, version 2: all")
    assert "a, version 1, failed the check" in str(verified.exception)


def test_without_a_name_a_reader_takes_main_or_the_only_release(rows, tmp_path):
    store = tmp_path / "store"
    run(rows, store, name="one")
    assert crawlsift.open_release(store).name == "one"
    run(rows, store, name="two")
    with pytest.raises(crawlsift.CrawlsiftError, match="Name one of: one, two"):
        crawlsift.open_release(store)
    run(rows, store)
    assert crawlsift.open_release(store).name == "main"


def test_a_damaged_release_is_listed_among_the_others(rows, tmp_path):
    damaged, _ = (run(rows, tmp_path / "store", name=name) for name in ("one", "two"))
    Path(damaged.location, "profile.json").unlink()
    one, two = command("list", tmp_path / "store").stdout.splitlines()[2:]
    assert (one.split()[4:6], two.split()[4:6]) == (["unreadable"] * 2, ["2", "1"])


def test_a_misspelt_option_of_an_export_is_refused(tmp_path):
    with pytest.raises(TypeError, match="no option 'tokeniser'"):
        crawlsift.export(tmp_path, tmp_path / "out", format="jsonl", tokeniser="gpt2")


def test_a_failure_is_one_line_and_no_traceback(tmp_path):
    failed = command("run", tmp_path / "missing.warc.gz", "--store", tmp_path / "store")
    assert failed.returncode == 1
    assert failed.stderr.startswith(f"Error: '{tmp_path}/missing.warc.gz' is no file or folder")
    assert failed.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("--version", 0, f"crawlsift {version('crawlsift')}"),
        ("cat --store s", 2, "without --store: crawlsift cat STORE"),
        ("list mistyped", 1, "There is no release in"),
        ("run kafka://127.0.0.1:1/posts --store s", 1, "follow it with `crawlsift stream`"),
    ],
)
def test_a_newcomers_tries_are_answered(arguments, code, message, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == code
    assert message in f"{result.output}{result.exception}"


def test_help_cuts_no_commands_description_short():
    assert "...\n" not in command("--help").stdout.partition("Commands:")[2]


def test_help_loads_nothing_heavy():
    script = "import sys, crawlsift.cli; print({'pyarrow', 'numba', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
