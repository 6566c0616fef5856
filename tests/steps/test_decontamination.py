import gzip
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from crawlsift.errors import CrawlsiftError
from crawlsift.steps.decontamination import Decontamination
from verdicts import reasons

LONG = "Mia's farm sells 1,000 eggs at $2 each, and then she walks 5km to buy twice as many hens."
SHORT = "Which planet has the longest day of all?"
CHINESE = "小明家有15只鸡，每只鸡每天下2个蛋，卖掉一半以后，一个星期还能剩下多少个鸡蛋？"
ANSWER = "The one that turns most slowly on its axis is Venus."
CODE = "\tstep();\n" * 9


@pytest.fixture
def saved(tmp_path):
    def save(content, name="quiz.jsonl"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def lines(*questions):
    return "".join(json.dumps({"q": question}) + "\n" for question in questions)


def found(path, texts, **settings):
    pages = [f"Some words before. {text} And some after." for text in texts]
    return reasons(Decontamination(benchmarks=path, **settings), pages)


def test_a_question_is_found_however_it_is_typed(saved):
    texts = [
        LONG.upper(),
        "Mia’s farm sells 1000 eggs at $ 2 each ,and\nthen she walks 5 km to buy twice as many",
        "mia s farm sells 1 000 eggs at ＄２ each and then she wal\xadks 5km to buy twice as many",
        SHORT.lower().replace(" ", "\xa0\n"),
        CHINESE,
        " ".join(CHINESE).replace("1 5", "１５").replace("，", ","),
    ]
    assert set(found(saved(lines(LONG, SHORT, CHINESE)), texts)) == {"benchmark:quiz"}


def test_a_chance_overlap_is_not(saved):
    counting = " ".join(map(str, range(1, 21)))
    path = saved(lines(LONG, SHORT, CHINESE, "None of the above", f"Add {counting} up"))
    across = f"{LONG[-40:]} {SHORT[:-8]}"
    texts = [LONG[:50], SHORT[6:], CHINESE[-19:], "None of the above", counting, across]
    assert set(found(path, texts)) == {None}
    assert found(path, [LONG[:50]], words=8) == ["benchmark:quiz"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("quiz.jsonl", json.dumps({"id": 1, "turns": [{"Q": LONG}, {"Q": SHORT}], "a": ANSWER})),
        ("quiz.jsonl.gz", gzip.compress(f'{lines(LONG, SHORT)}\n{{"a": "{ANSWER}"}}'.encode())),
        ("quiz.json", json.dumps([{"q": [LONG, SHORT], "a": ANSWER}], indent=2).encode("utf-16")),
        ("quiz.csv", f'\ufeffq,a\r\n"{LONG}",\r\n"{SHORT[:12]}\n{SHORT[12:]}",{ANSWER}\r\n'),
        ("quiz.csv", f"q;a\n{LONG};\n{SHORT};{ANSWER}\n"),
        ("quiz.csv", f'q,a\n"{LONG}","{CODE}"\n{SHORT.replace(" ", chr(0x2028))},{ANSWER}'),
        ("quiz.tsv", f"\tq\ta\n0\t{LONG}\t\n1\t{SHORT}\t{ANSWER}\n"),
        ("quiz.tsv", f"q\ta\n{LONG}\t\n{SHORT}\t{ANSWER}\n"),
    ],
)
def test_formats_and_fields(saved, name, content):
    path, texts, hit = saved(content, name), [LONG, SHORT, ANSWER], "benchmark:quiz"
    assert found(path, texts) == [hit, hit, hit]
    assert found(path, texts, fields="q") == [hit, hit, None]
    with pytest.raises(CrawlsiftError, match="no field prompt, only a, "):
        found(path, texts, fields=["prompt"])


@pytest.mark.parametrize("title", ["sep=;", "Exported today\n", "Details;Values", "Q"])
def test_a_title_above_the_header_changes_nothing(saved, title):
    path = saved(f"{title}\na;Q\n{ANSWER};{LONG}\n;{SHORT}\n", "quiz.csv")
    assert found(path, [LONG, SHORT, ANSWER], fields="q") == [*["benchmark:quiz"] * 2, None]


def test_parquet_in_a_folder_is_named_after_the_folder(saved):
    folder = saved(ANSWER, "arc/README.txt").parent
    pq.write_table(pa.table({"item": [{"stem": SHORT, "x": LONG}]}), folder / "test.parquet")
    assert found(folder, [SHORT, LONG, ANSWER], fields="item.stem") == ["benchmark:arc", None, None]


def test_plain_text_and_tables_without_a_header(saved):
    wrapped = saved(f"{SHORT}\n{CHINESE}\n\n{LONG[:39]}\n{LONG[39:]}\n", "wrapped.txt")
    halves = "If the moon is full, how high is the tide?"
    paths = [wrapped, saved(f"{ANSWER},A\n", "bare.csv"), saved(f"{halves}\tB\n", "tabs.tsv")]
    expected = [*["benchmark:wrapped"] * 3, "benchmark:bare", "benchmark:tabs"]
    assert found(paths, [SHORT, CHINESE, LONG, ANSWER, halves]) == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [(lines(LONG)[:-5], "cut off"), (lines("Too short"), "no text of 8"), ("", "no text of 8")],
)
def test_a_benchmark_that_cannot_be_checked_is_refused(saved, content, message):
    with pytest.raises(CrawlsiftError, match=rf"quiz\.jsonl: .*{message}"):
        found(saved(content), [LONG])


def test_a_changed_benchmark_is_noticed(saved):
    before = Decontamination(benchmarks=saved(lines(LONG))).models()
    assert Decontamination(benchmarks=saved(lines(SHORT, LONG))).models() != before


def test_gsm8k_planted_in_real_texts(data, real):
    step = Decontamination(benchmarks=data / "text/gsm8k-test.jsonl.gz")
    pages = real("web-en") + real("web-zh")
    assert set(reasons(step, pages)) == {None}
    retyped = [
        "\n ".join(re.findall(r"\d+|\w+|\S", question.replace(",", "").replace("'", "’"))).upper()
        for question in real("gsm8k-test", "question")
    ]
    planted = [f"{page[:300]} {q} {page[300:]}" for page, q in zip(pages, retyped, strict=False)]
    assert reasons(step, planted) == ["benchmark:gsm8k-test"] * 1319
