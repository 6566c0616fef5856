"""Whatever an input file holds, it gives records that can be stored, or a message."""

import gzip
import json
import zlib
from contextlib import suppress
from io import BytesIO

import brotli
import lz4.frame
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from archives import arc_info, arc_record, conversion, http, response, warcinfo
from crawlsift.documents import DOCUMENTS
from crawlsift.errors import CrawlsiftError
from crawlsift.formats import Html
from fuzz.pieces import BODY, FILE, TEXT, briefly, jumbles, mangled

URL, PAGE = "https://example.org/", "<p>A page, 一页。".encode()
COMPRESSORS = [lambda data: gzip.compress(data, mtime=0), zstd.compress, lz4.frame.compress]
CODINGS = {
    "identity": bytes,
    "gzip": COMPRESSORS[0],
    "zstd": zstd.compress,
    "deflate": zlib.compress,
    "br": brotli.compress,
    "chunked": lambda data: b"%x\r\n%b\r\n0\r\n\r\n" % (len(data), data),
}
ROW = {"text": "Some text, 文字。", "id": 1, "url": URL, "language_score": 0.5}
CONVERSATION = {"messages": [{"role": "user", "content": [{"text": "Hello"}]}]}


def parquet(table, **options):
    pq.write_table(table, sink := BytesIO(), **options)
    return sink.getvalue()


def packed(records):
    """Plain, or compressed as a whole or record by record."""
    ways = [b"".join(records), *(compress(b"".join(records)) for compress in COMPRESSORS)]
    return st.sampled_from(ways + [b"".join(map(compress, records)) for compress in COMPRESSORS])


def stored(records):
    """Each record's columns as a table takes them, and its page, text or reason."""
    columns = pa.Table.from_pylist([record.columns for record in records], DOCUMENTS)
    columns.validate(full=True)
    contents = (record.content for record in records)
    texts = (each.utf8.decode() if isinstance(each, Html) else each for each in contents)
    return [getattr(text, "reason", text).encode() for text in texts]


@st.composite
def responses(draw):
    coding = draw(st.sampled_from(list(CODINGS)))
    body = jumbles(BODY, 12).map(CODINGS[coding])
    charset = draw(st.sampled_from(["", "utf-8", "big5", "shift_jis", "euc-kr", "koi8-r", "\0"]))
    headers = {"Content-Encoding": coding, "Content-Type": f"text/html; charset={charset}"}
    return response(URL, draw(body | mangled(body, FILE)), headers)


@briefly
@given(st.lists(responses(), min_size=1, max_size=3), st.data())
def test_each_response_gives_one_record_whatever_its_neighbours(read, records, data):
    alone = [stored(read(record, 500)) for record in records]
    assert [[each] for each in stored(read(data.draw(packed(records)), 500))] == alone


@pytest.mark.parametrize(
    "records",
    [
        [warcinfo("A"), response(URL, PAGE), conversion(URL, PAGE), response(URL, PAGE)],
        [arc_info(), *[arc_record(URL, http(PAGE))] * 2],
        [json.dumps(row).encode() + b"\n" for row in (ROW, CONVERSATION, ROW)],
        [(json.dumps(ROW) + "\n").encode(codec) for codec in ("utf-16", "utf-16-le")],
    ],
    ids=["warc", "arc", "jsonl", "utf-16"],
)
@briefly
@given(st.data())
def test_a_mangled_file_gives_records_or_a_message(read, records, data):
    inside = st.tuples(*(st.just(each) | mangled(st.just(each), FILE) for each in records))
    with suppress(CrawlsiftError):
        assert all(stored(read(data.draw(mangled(packed(records), FILE) | inside.flatmap(packed)))))


@briefly
@given(st.binary(min_size=1, max_size=2), st.data())
def test_a_mangled_parquet_file_gives_records_or_a_message(read, noise, data):
    content = parquet(pa.Table.from_pylist([ROW] * 3), compression="none", store_schema=False)
    at = data.draw(st.integers(0, len(content)))
    with suppress(CrawlsiftError):
        assert all(stored(read(content[:at] + noise + content[at + len(noise) :])))


ODD_COLUMNS = [
    *(
        pa.array([0, 1 << 62, -1], pa.int64()).view(kind)
        for kind in (
            *(pa.timestamp("ms"), pa.timestamp("ns", "UTC"), pa.timestamp("us", "Nowhere/Land")),
            *(pa.time64("ns"), pa.duration("ns"), pa.uint64(), pa.float64()),
        )
    ),
    pa.array([0, 1 << 30, None], pa.date32()),
    pa.array([1, None, 10**30], pa.decimal128(38)),
    *(
        make(pa.array([b"a", b"\xff", None]).view(pa.string()))
        for make in (
            lambda strings: strings,
            lambda strings: strings.dictionary_encode(),
            lambda strings: pa.ListArray.from_arrays([0, 1, 2, 3], strings),
            lambda strings: pa.StructArray.from_arrays([strings, strings], ["a", "a"]),
        )
    ),
    pa.nulls(3),
]


@briefly
@given(
    st.lists(jumbles(TEXT, 5).map("a".__add__), min_size=3, max_size=3),
    st.lists(st.tuples(st.sampled_from(DOCUMENTS.names[1:]), st.sampled_from(ODD_COLUMNS))),
)
def test_no_other_column_costs_a_parquet_row_its_text(read, texts, others):
    names, columns = zip(("text", pa.array(texts)), *others, strict=True)
    assert stored(read(parquet(pa.table(list(columns), names)))) == [*map(str.encode, texts)]
