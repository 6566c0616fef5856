"""Any page's bytes as UTF-8, whatever charset it declares."""

import codecs
import re
import struct
from contextlib import suppress

import pyarrow as pa
import webencodings
from chardetng_py.detector import EncodingDetector

UTF16_STARTS = {
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
# The bytes that the WHATWG's MIME Sniffing standard calls binary.
BINARY_BYTES = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])
BINARY_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04")
ASCII_BYTES = bytes(range(0x80))
JIS_ESCAPE = re.compile(rb"\x1b\$[@B]")
META_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=[\s"']*([\w:.-]+)""", re.IGNORECASE
)
META_BYTES = 1 << 14

# An undecodable byte among ASCII, as "surrogateescape" leaves it.
STRAY = re.compile("[\udc80-\udcff](?<![^\0-\x7f].)(?![^\0-\x7f])")
MAX_STRAYS_PER_CHARACTER = 8
NOT_LEAD_BYTES = bytes(range(0xC0))
WINDOWS_1252 = bytes(range(0x100)).decode("cp1252", "replace")

# From a byte above ASCII to the next that cannot be the second half of a character.
PHRASE = re.compile(rb"[\x80-\xff][^<>\n]*")
SAMPLE_BYTES = 1 << 12
MIN_EVIDENCE = 24
"""With fewer bytes above ASCII than this, the detector does not overrule a declaration."""

SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}
DOUBLE_BYTE = ("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949")
FAMILIES = (
    {"mac-roman", "cp1250", "cp1252", "cp1254", "cp1257", "cp1258"}
    | {f"iso8859-{part}" for part in (2, 3, 4, 10, 13, 14, 15, 16)},
    {"koi8-r", "koi8-u"},
    {"cp1253", "iso8859-7"},
)
"""Charsets that differ in too few letters for the detector to overrule a declaration."""


def is_binary(body: bytes) -> bool:
    """Whether the start of `body` is no text in any charset."""
    head = body[:1024]
    if head[:2] in UTF16_STARTS:
        head = head.decode(UTF16_STARTS[head[:2]], "replace").encode()
    # Compressed or random data has one such byte in ten; a page may have a stray few.
    controls = len(head) - len(head.translate(None, BINARY_BYTES))
    return controls > max(1, len(head) // 25) or head.startswith(BINARY_SIGNATURES)


def to_utf8(body: bytes, declared: str | None = None) -> bytes:
    """Valid UTF-8 without a byte order mark. `declared` is the HTTP header's charset.

    A character cut short at the end is dropped, and other undecodable bytes become U+FFFD.
    """
    if body[:2] in UTF16_STARTS:
        body = _decode(body, UTF16_STARTS[body[:2]]).encode()
    while body.startswith(codecs.BOM_UTF8):
        body = body[3:]
    if b"\x1b" in body and body.isascii() and JIS_ESCAPE.search(body):
        return _decode(body, "iso2022_jp_ext").encode()
    if _is_utf8(body):
        return body
    return (_repaired_utf8(body) or _decode(body, _legacy_codec(body, declared))).encode()


def _is_utf8(body: bytes) -> bool:
    """Arrow checks in place, ten times as fast as Python decodes."""
    bounds = pa.py_buffer(struct.pack("2q", 0, len(body)))
    with suppress(pa.ArrowInvalid):
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(body)).validate(full=True)
        return True
    return False


def _decode(body: bytes, codec: str, errors: str = "replace") -> str:
    return codecs.getincrementaldecoder(codec)(errors).decode(body)


def _repaired_utf8(body: bytes) -> str | None:
    """The text, if `body` is UTF-8 but for a few bytes. A lone one is read as windows-1252."""
    text = _decode(body, "utf-8", "surrogateescape")
    valid = text.encode(errors="ignore")
    characters = len(valid.translate(None, NOT_LEAD_BYTES))
    bad_bytes = len(text) - len(valid.decode())
    if bad_bytes > characters * MAX_STRAYS_PER_CHARACTER:
        return None
    text, strays = STRAY.subn(lambda stray: WINDOWS_1252[ord(stray[0]) & 0xFF], text)
    # By chance, a double-byte charset has about one UTF-8 character for four bad bytes.
    if bad_bytes - strays > characters:
        return None
    return _decode(text.encode(errors="surrogateescape") + b" ", "utf-8")[:-1]


def _legacy_codec(body: bytes, header: str | None) -> str:
    """The detector tells scripts apart well, and declarations the charsets of one script."""
    meta = META_CHARSET.search(body, 0, META_BYTES)
    labels = [header, meta[1].decode() if meta else None]
    declared = [codec for label in labels if label and (codec := _codec(label))]
    phrases = _phrases(body)
    guess = _guess(phrases)
    if guess in declared:
        return guess
    is_unsure = len(b"".join(phrases).translate(None, ASCII_BYTES)) < MIN_EVIDENCE
    for codec in declared:
        # Servers declare Latin-1 by default, so that says little.
        is_akin = codec != "cp1252" and any({codec, guess} <= family for family in FAMILIES)
        if (is_unsure or is_akin) and _readable(phrases, codec):
            return codec
    return guess


def _codec(label: str) -> str | None:
    """Python's name for the legacy charset that browsers use for a label."""
    encoding = webencodings.lookup(label) or webencodings.lookup(label.replace("cp", "windows-"))
    if encoding is None or encoding.name.startswith(("utf", "replacement", "x-user", "iso-2022")):
        return None
    return SUPERSETS.get(encoding.name, str(encoding.codec_info.name))


def _phrases(body: bytes) -> list[bytes]:
    """A sample of the text that is not ASCII, each piece starting on a whole character."""
    phrases, size, end = [], 0, 0
    for found in PHRASE.finditer(body):
        phrases.append(body[max(end, found.start() - 12) : found.end()][:SAMPLE_BYTES])
        size, end = size + len(phrases[-1]), found.end()
        if size >= SAMPLE_BYTES:
            break
    return phrases


def _guess(phrases: list[bytes]) -> str:
    guess = _detect(phrases)
    if guess not in DOUBLE_BYTE:
        # One bad byte rules a charset out, and sites often cut their teasers mid-character.
        for codec in DOUBLE_BYTE:
            readable = _readable(phrases, codec)
            if readable and readable != phrases and _detect(readable) == codec:
                return codec
    return guess


def _detect(phrases: list[bytes]) -> str:
    detector = EncodingDetector()
    detector.feed(b"\n".join(phrases), last=False)
    return _codec(detector.guess(tld=None, allow_utf8=False)) or "cp1252"


def _readable(phrases: list[bytes], codec: str) -> list[bytes]:
    """The phrases that `codec` decodes, if those are most of them."""
    readable = [phrase for phrase in phrases if "\ufffd" not in phrase.decode(codec, "replace")]
    return readable if len(readable) >= 0.7 * len(phrases) else []
