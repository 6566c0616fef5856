import gzip
import io
import json
import lzma
import tarfile
from datetime import UTC, datetime

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from archives import response
from crawlsift.documents import DOCUMENTS
from crawlsift.errors import CrawlsiftError
from crawlsift.formats import Record, read_records

LINES = '{"text": "Café", "id": 7}\n{"text": "你好\u2028吗", "url": "https://example.cn/"}\n'
RECORDS = [
    Record({"id": "7", "offset": 0}, "Café"),
    Record({"url": "https://example.cn/", "offset": 1}, "你好\u2028吗"),
]
SAVED = {
    "clean": LINES.encode(),
    "BOM": LINES.encode("utf-8-sig"),
    "joined files with BOMs": b"".join(f"{x}\n".encode("utf-8-sig") for x in LINES.split("\n")),
    "CRLF": LINES.replace("\n", "\r\n").encode(),
    "UTF-16": LINES.encode("utf-16"),
    "UTF-16 without BOM": LINES.encode("utf-16-be"),
    "blank lines": ("\n" + LINES.replace("\n", "\n \n")).encode(),
    "no last newline": LINES.strip().encode(),
    "key case": LINES.replace("text", "Text").replace("url", "URL ").encode(),
    "gzip": gzip.compress(LINES.encode()),
    "zstd": zstd.compress(LINES.encode()),
}


def parquet(**columns):
    file = io.BytesIO()
    pq.write_table(pa.table(columns), file, row_group_size=100)
    return file.getvalue()


def tar(content):
    file, member = io.BytesIO(), tarfile.TarInfo("a.warc")
    member.size = len(content)
    with tarfile.open(fileobj=file, mode="w") as bundle:
        bundle.addfile(member, io.BytesIO(content))
    return file.getvalue()


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_json_lines_read_the_same_however_they_were_saved(read, content):
    assert read(content) == RECORDS


@pytest.mark.parametrize(
    "kind", [pa.string(), pa.large_string(), pa.binary(), pa.dictionary(pa.int8(), pa.string())]
)
def test_parquet_reads_like_json_lines(read, kind):
    texts = pa.array([record.content for record in RECORDS]).cast(kind)
    content = parquet(Text=texts, id=[7.0, None], url=[None, "https://example.cn/"], other=[1, 2])
    assert read(content) == RECORDS


def test_parquet_rows_are_numbered_across_batches_and_dates_become_iso(read):
    date = datetime(2024, 5, 18, 1, 58, 10, tzinfo=UTC)
    found = read(parquet(text=["a"] * 250, date=[date] * 250, offset=[9] * 250))
    assert found == [Record({"date": "2024-05-18T01:58:10Z", "offset": n}, "a") for n in range(250)]


def test_bad_parquet_rows_cost_only_themselves(outcomes):
    texts = pa.array([b"\xff", None, b"x" * 11, b"good"]).view(pa.string())
    assert outcomes(parquet(text=texts), 10) == ["not_utf8", "no_text", "too_large", "good"]


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        (b'{"text": "a', "malformed"),
        (b"42", "malformed"),
        (b'{"a":' * 50_000, "malformed"),
        (b'{"id": 1}', "no_text"),
        (b'{"text": ["a"]}', "no_text"),
        (b'{"text": " "}', "empty"),
        (b'{"text": "caf\xe9"}', "not_utf8"),
        ('{"text": "一二三四"}'.encode(), "too_large"),
        (b'{"text": "%b"}' % (b"a" * 3_000_000), "too_large"),
        (rb'{"text": "a\ud83d", "score": NaN}', "a\ufffd"),
        (b'{"Text": "no", "text": "yes", "TEXT": "no"}', "yes"),
    ],
    ids=range(11),
)
def test_an_odd_line_costs_only_itself(outcomes, line, outcome):
    good = b'{"text": "good"}'
    assert outcomes(b"\n".join([line, good, line, good]), 10) == [outcome, "good"] * 2


@pytest.mark.parametrize("before", [0, 1])
def test_every_cut_in_a_line_is_reported(outcomes, before):
    line = '{"meta": {"ok": true}, "text": "你 {x} \\u00e9"}'.encode()
    for size in range(2 - before, len(line)):
        content = b'{"text": "a"}\n' * before + line[:size]
        assert outcomes(content) == ["a"] * before + ["cut_off"]


def test_a_bad_last_line_is_no_cut(outcomes):
    assert outcomes(b'{"text": "a"}\n{"text": b}') == ["a", "malformed"]


def test_every_cut_in_compressed_lines_is_reported_once(outcomes):
    content = gzip.compress(LINES.encode())
    for size in range(3, len(content)):
        *texts, last = outcomes(content[:size])
        assert last == "cut_off"
        assert texts == [record.content for record in RECORDS[: len(texts)]]


@given(
    st.dictionaries(
        st.sampled_from(DOCUMENTS.names[1:]),
        st.none()
        | st.booleans()
        | st.integers()
        | st.floats()
        | st.text(st.characters(), max_size=5)
        | st.lists(st.integers(), max_size=1),
    )
)
def test_columns_always_fit_the_schema(read, row):
    [found] = read(json.dumps(row | {"text": "a"}).encode())
    [stored] = pa.Table.from_pylist([found.columns], DOCUMENTS).to_pylist()
    assert found.columns.items() <= stored.items()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'[\n{"text": "a"}\n]', "JSON array"),
        (b'{\n  "text": "a"\n}\n', "one object on each line"),
        (b"id,text\r\n1,a\r\n", "CSV"),
        ("text\turl\na\tb\n".encode("utf-16"), "CSV"),
        (b'{"body": "a", "id": 1}\n' * 2000, "no 'text' column, only 'body', 'id'"),
        (parquet(body=["a"]), "no 'text' column, only 'body'"),
        (parquet(text=["a"])[:-9], "cut-off Parquet"),
        (gzip.compress(parquet(text=["a"])), "decompress it"),
        (b"<!DOCTYPE html><title>503</title>", "web page"),
        (gzip.compress(tar(response("https://example.org/", "a"))), "unpack it"),
        (lzma.compress(LINES.encode()), "xz"),
        (b"\x89PNG\r\n", "not WARC"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_file_is_refused_with_the_cause(read, content, cause):
    with pytest.raises(CrawlsiftError, match=cause):
        read(content)


def test_a_fault_of_the_disk_is_not_blamed_on_the_file(tmp_path):
    with pytest.raises(IsADirectoryError):
        list(read_records(tmp_path, 100))


def test_a_negative_count_is_left_out(read):
    assert read(b'{"text": "a", "duplicate_count": -1}') == [Record({"offset": 0}, "a")]


def test_a_date_that_python_cannot_hold_is_left_out(read):
    dates = pa.array([0, 1 << 30], pa.date32())
    assert read(parquet(text=["a", "b"], date=dates)) == [
        Record({"date": "1970-01-01", "offset": 0}, "a"),
        Record({"offset": 1}, "b"),
    ]


def test_a_conversation_becomes_a_text_unless_the_row_has_one(read):
    turns = [{"role": role, "content": f"As {role}."} for role in ("system", "user", "assistant")]
    expected = Record(
        {"dump": "conversation", "offset": 0}, "User: As user.\n\nAssistant: As assistant."
    )
    assert read(json.dumps({"messages": turns}).encode()) == [expected]
    assert read(parquet(messages=[turns])) == [expected]
    assert read(parquet(messages=[turns], text=["Own."])) == [Record({"offset": 0}, "Own.")]
    assert read(json.dumps({"Text": "Own", "messages": [{"content": "Hi"}]}).encode()) == [
        Record({"offset": 0}, "Own")
    ]
