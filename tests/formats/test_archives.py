import gzip
import random
import tracemalloc
from itertools import accumulate

import lz4.frame
import pytest
from backports import zstd

import archives
from archives import arc_info, arc_record, conversion, gzipped, http, record, response
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.formats import read_records

PAGES = [f"<p>Page {number} 第{number}页</p>".encode() for number in range(4)]
URLS = [f"https://example.org/{number}" for number in range(4)]
RESPONSES = list(map(response, URLS, PAGES))
ARC_RECORDS = [arc_record(url, http(page)) for url, page in zip(URLS, PAGES, strict=True)]
COMPRESSORS = {
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "zstd": lambda data: zstd.compress(data, options={zstd.CompressionParameter.checksum_flag: 1}),
    "lz4": lambda data: lz4.frame.compress(data, content_checksum=True),
}
compressors = pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
packings = pytest.mark.parametrize(
    "pack",
    [b"".join, gzipped, lambda records: gzip.compress(b"".join(records))],
    ids=["plain", "by record", "whole"],
)


def starts(parts):
    return [0, *accumulate(map(len, parts))][:-1]


def test_a_page_has_its_columns_and_headers(read):
    page = response(URLS[0], PAGES[0], {"x-robots-tag": "noai", "X-Robots-Tag": "bot: none"})
    before = archives.warcinfo("CC-MAIN-2024-22") + archives.request(URLS[0])
    [found] = read(before + page + record("metadata", "a: b") + record("revisit", http("")))
    assert found.columns == {
        "id": archives.record_id(URLS[0]),
        "url": URLS[0],
        "date": archives.DATE,
        "dump": "CC-MAIN-2024-22",
        "offset": len(before),
    }
    assert found.content.utf8 == PAGES[0]
    assert found.content.headers.get_all("X-ROBOTS-TAG") == ["noai", "bot: none"]
    assert found.content.headers.get("Tag") == ""


@compressors
def test_offsets_are_compressed_only_where_records_have_their_own_members(read, compress):
    members = list(map(compress, RESPONSES))
    halves = compress(b"".join(RESPONSES[:2])) + compress(b"".join(RESPONSES[2:]))
    for content, offsets in [
        (b"".join(members), starts(members)),
        (compress(b"".join(RESPONSES)), starts(RESPONSES)),
        (halves, starts(RESPONSES)),
    ]:
        found = [(each.columns["offset"], each.content.utf8) for each in read(content)]
        assert found == list(zip(offsets, PAGES, strict=True))


@pytest.mark.parametrize("store", [bytes, zstd.compress])
def test_a_zstd_dictionary_is_used(outcomes, store):
    samples = [response(f"https://example.org/{n}", f"<p>{n * n}</p>") for n in range(200)]
    dictionary = zstd.train_dict(samples, 2000)
    stored = store(dictionary.dict_content)
    frames = [zstd.compress(each, zstd_dict=dictionary) for each in RESPONSES]
    opening = b"\x5d\x2a\x4d\x18" + len(stored).to_bytes(4, "little") + stored
    assert outcomes(opening + b"".join(frames)) == PAGES


def test_stored_text_is_ready_and_a_crawlers_log_is_no_page(outcomes):
    text, html = {"Content-Type": "text/plain"}, {"Content-Type": "text/html"}
    records = [
        conversion(URLS[0], "你好"),
        record("resource", "Notes", "file:///notes.txt", text),
        record("resource", PAGES[0], URLS[0], html),
        record("resource", "Saving to disk", "<metadata://gnu.org/wget.log>", text),
        record("resource", "x", URLS[0], {"Content-Type": "image/png"}),
        conversion(URLS[0], " \n"),
    ]
    assert outcomes(b"".join(records)) == ["你好", "Notes", PAGES[0], "not_html", "empty"]


def test_arc_addresses_may_hold_spaces_and_dates_become_iso(read):
    [found] = read(arc_info() + arc_record("http://example.org/a b 1", http(PAGES[0])))
    assert found.columns == {
        "url": "http://example.org/a b 1",
        "date": "2008-05-09T19:02:41Z",
        "offset": len(arc_info()),
    }


@packings
@pytest.mark.parametrize("error", [-30, -7, 7, 30, 100, 10**6, 10**12])
def test_a_wrong_length_loses_nothing(outcomes, pack, error):
    length = len(http(PAGES[1])) + error
    warc, arc = RESPONSES.copy(), ARC_RECORDS.copy()
    warc[1] = response(URLS[1], PAGES[1], fields={"Content-Length": length})
    arc[1] = arc_record(URLS[1], http(PAGES[1]), length)
    assert outcomes(pack(warc)) == PAGES
    assert outcomes(pack([arc_info(), *arc])) == PAGES


def test_a_last_record_with_too_long_a_length_is_no_cut(outcomes):
    def last(error, headers=None):
        length = len(http(PAGES[1], headers)) + error
        return response(URLS[1], PAGES[1], headers, fields={"Content-Length": length})

    assert outcomes(gzipped([RESPONSES[0], last(50)])) == PAGES[:2]
    assert outcomes(RESPONSES[0] + last(50, {"Content-Length": len(PAGES[1])})) == PAGES[:2]
    assert outcomes(RESPONSES[0] + last(2)) == [PAGES[0], PAGES[1] + b"\r\n"]


@packings
def test_a_page_that_quotes_a_record_stays_one_page(outcomes, pack):
    page = b"<pre>\r\n\r\n" + RESPONSES[1] + b"</pre>"
    assert outcomes(pack([response(URLS[0], page), RESPONSES[2]])) == [page, PAGES[2]]


@packings
@pytest.mark.parametrize("index", range(4))
def test_reading_goes_on_after_a_malformed_record(outcomes, pack, index):
    records = RESPONSES.copy()
    records[index] = records[index].replace(b"WARC/1.0", b"W#RC/1.0")
    assert outcomes(pack(records)) == [*PAGES[:index], "malformed", *PAGES[index + 1 :]]


@compressors
@pytest.mark.parametrize("index", range(4))
def test_a_damaged_member_costs_one_record(read, compress, index):
    members = list(map(compress, RESPONSES))
    for position in range(20, len(members[index]) - 1, 13):
        damaged = bytearray(members[index])
        damaged[position] ^= 0x55
        found = read(b"".join([*members[:index], damaged, *members[index + 1 :]]))
        assert [each.columns["offset"] for each in found] == starts(members)
        lost = found.pop(index).content
        assert [each.content.utf8 for each in found] == PAGES[:index] + PAGES[index + 1 :]
        # Damage to the last member can leave a stream that merely never ends.
        assert lost.reason == "damaged" or (index, lost.reason) == (3, "cut_off")


def test_a_member_cut_short_in_mid_file_is_damage(outcomes):
    members = [gzipped([each]) for each in RESPONSES]
    for size in range(1, len(members[1]), 5):
        content = b"".join([members[0], members[1][:size], *members[2:]])
        assert outcomes(content) == [PAGES[0], "damaged", *PAGES[2:]]


def test_damage_to_a_file_compressed_whole_refuses_it(read):
    content = bytearray(gzip.compress(b"".join(RESPONSES)))
    content[-6] ^= 1
    with pytest.raises(CrawlsiftError, match="damaged"):
        read(content)


def test_padding_after_the_last_member_is_ignored(outcomes):
    assert outcomes(gzipped(RESPONSES) + bytes(512)) == PAGES


@compressors
def test_every_cut_in_a_member_is_reported(outcomes, compress):
    before, last = b"".join(map(compress, RESPONSES[:2])), compress(RESPONSES[2])
    for size in range(1, len(last)):
        assert outcomes(before + last[:size]) in ([*PAGES[:2], "cut_off"], [*PAGES[:3], "cut_off"])


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_every_cut_in_a_warc_record_is_reported(outcomes, pack):
    last = RESPONSES[1]
    for size in range(1, len(last)):
        whole = PAGES[: 1 + (size >= len(last) - 4)]
        assert outcomes(pack(RESPONSES[0] + last[:size])) == [*whole, "cut_off"]


def test_every_cut_in_an_arc_record_is_reported(outcomes):
    last = ARC_RECORDS[1]
    for size in range(1, len(last) - 1):
        assert outcomes(arc_info() + ARC_RECORDS[0] + last[:size]) == [PAGES[0], "cut_off"]


def test_a_gzip_body_inside_a_cut_member_does_not_hide_the_cut(outcomes):
    stored = gzip.compress(response(URLS[1], gzip.compress(PAGES[1]) + b" " * 99), compresslevel=0)
    assert outcomes(gzipped(RESPONSES[:1]) + stored[:-50]) == [PAGES[0], "cut_off"]


def test_long_files_are_read_across_every_buffer_boundary(outcomes):
    rng = random.Random(0)
    pages = [b"<p>" + rng.randbytes(rng.randrange(200_000)).hex().encode() for _ in range(30)]
    records = [response(URLS[0], page) for page in pages]
    assert outcomes(b"".join(records)) == pages
    for compress in (zstd.compress, lz4.frame.compress, lambda data: gzip.compress(data, 1)):
        assert outcomes(b"".join(map(compress, records))) == pages
        assert outcomes(compress(b"".join(records))) == pages


def test_a_huge_record_is_passed_over_in_little_memory(tmp_path):
    size = 100 << 20
    head = response(URLS[0], "", fields={"Content-Length": len(http("")) + size})[:-4]
    parts = [zstd.compress(head), zstd.compress(b"a" * (1 << 20)) * 100]
    path = tmp_path / "huge"
    path.write_bytes(b"".join(parts) + zstd.compress(b"\r\n\r\n" + RESPONSES[1]))
    tracemalloc.start()
    huge, after = read_records(path, 1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert huge.content == BadPageError("too_large", pytest.approx(size, abs=4), 1000)
    assert after.content.utf8 == PAGES[1]
    assert peak < 20 << 20


@pytest.mark.parametrize(("length", "outcome"), [(70_000, PAGES[1]), (1 << 20, "malformed")])
def test_a_very_long_header_holds_up_no_other_record(outcomes, length, outcome):
    url = URLS[1] + "x" * length
    warc = [RESPONSES[0], response(url, PAGES[1]), RESPONSES[2]]
    assert outcomes(gzipped(warc)) == [PAGES[0], outcome, PAGES[2]]
    arc = [arc_info(), arc_record(url, http(PAGES[1])), ARC_RECORDS[2]]
    assert outcomes(gzipped(arc)) == [outcome, PAGES[2]]
