import shutil

import pytest

from chat_server import ChatServer, paragraph
from corpus import run, write_rows


@pytest.fixture(scope="session")
def source(tmp_path_factory):
    """`main`: 48 English pages and 12 Chinese, of two paragraphs, made with a benchmark."""
    folder = tmp_path_factory.mktemp("source")
    rows = [
        {
            "id": f"page-{number}",
            "url": f"https://site{number % 6}.org/{number}",
            "text": "\n\n".join(paragraph(f"{number} {part}", language) for part in "ab"),
        }
        for number, language in enumerate(["en"] * 48 + ["zh"] * 12)
    ]
    (folder / "exam.txt").write_text(paragraph("exam"))
    overrides = {"filter.rules": "off", "filter.decontamination.benchmarks": folder / "exam.txt"}
    run(write_rows(folder / "pages.jsonl", rows), folder / "store", "default", overrides=overrides)
    shutil.rmtree(folder / "store/work")
    return folder / "store"


@pytest.fixture
def store(source, tmp_path):
    return shutil.copytree(source, tmp_path / "store")


@pytest.fixture
def server():
    with ChatServer() as server:
        yield server
