"""Any page's bytes as UTF-8, whatever charset it declares."""

import codecs
import re
import struct
from contextlib import suppress

import pyarrow as pa
import webencodings
from chardetng_py.detector import EncodingDetector

_UTF8_MARKS = re.compile(rb"(?:\xef\xbb\xbf)++")
_UTF16_STARTS = {
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    b"<\0": "utf-16-le",
    b"\0<": "utf-16-be",
}
# The bytes that the WHATWG's MIME Sniffing standard calls binary.
_BINARY_BYTES = bytes([*range(0x09), 0x0B, *range(0x0E, 0x1B), *range(0x1C, 0x20)])
_BINARY_SIGNATURES = (b"%PDF-", b"\x89PNG", b"GIF8", b"\xff\xd8\xff", b"PK\x03\x04")
_ASCII_BYTES = bytes(range(0x80))
_JIS_ESCAPE = re.compile(rb"\x1b\$[@B]")
_META_CHARSET = re.compile(
    rb"""<(?:meta|\?xml)\s[^<>]{0,200}?(?:charset|encoding)\s*=[\s"']*([\w:.-]+)""", re.IGNORECASE
)
_META_BYTES = 1 << 14

# An undecodable byte among ASCII, as "surrogateescape" leaves it.
_STRAY = re.compile("[\udc80-\udcff](?<![^\0-\x7f].)(?![^\0-\x7f])")
_MAX_STRAYS = 200
_MAX_STRAYS_PER_CHARACTER = 8
_NOT_LEAD_BYTES = bytes(range(0xC0))
_WINDOWS_1252 = bytes(range(0x100)).decode("cp1252", "replace")

# Some words from a byte above ASCII on, ending on a byte that is never part of a character.
_PHRASE = re.compile(rb"[\x80-\xff][^\0-\x2f<>]*+(?:[ -/]++[^\0-\x2f<>]*+){0,20}+[\0-\x1f<>]?")
_GLANCE_BYTES, _SAMPLE_BYTES = 1 << 9, 1 << 12
_MIN_EVIDENCE = 10
"""With fewer bytes above ASCII than this, the detector does not overrule a declaration."""
_MIN_VARIETY = 6
"""With fewer distinct ones, it does not overrule windows-1252, the commonest by far."""

_SUPERSETS = {"gbk": "gb18030", "euc-jp": "euc_jis_2004"}
_DOUBLE_BYTE = ("gb18030", "big5hkscs", "cp932", "euc_jis_2004", "cp949")
_FAMILIES = (
    {"mac-roman", "cp1250", "cp1252", "cp1254", "cp1257", "cp1258"}
    | {f"iso8859-{part}" for part in (2, 3, 4, 10, 13, 14, 15, 16)},
    {"koi8-r", "koi8-u"},
    {"cp1253", "iso8859-7"},
)
"""Charsets that differ in too few letters for the detector to overrule a declaration."""


def is_binary(body: bytes) -> bool:
    """Whether the start of `body` is no text in any charset."""
    head = body[:1024]
    if head[:2] in _UTF16_STARTS:
        head = head.decode(_UTF16_STARTS[head[:2]], "replace").encode()
    # Compressed or random data has one such byte in ten; a page may have a stray few.
    controls = len(head) - len(head.translate(None, _BINARY_BYTES))
    return controls > max(1, len(head) // 25) or head.startswith(_BINARY_SIGNATURES)


def to_utf8(body: bytes, declared: str | None = None) -> bytes:
    """Valid UTF-8 without a byte order mark. `declared` is the HTTP header's charset.

    A character cut short at the end is dropped, and other undecodable bytes become U+FFFD.
    """
    if body[:2] in _UTF16_STARTS:
        body = _decode(body, _UTF16_STARTS[body[:2]]).encode()
    if marks := _UTF8_MARKS.match(body):
        body = body[marks.end() :]
    if b"\x1b" in body and body.isascii() and _JIS_ESCAPE.search(body):
        # The incremental decoder raises at an escape that never ends, even when told to replace.
        return body.decode("iso2022_jp_ext", "replace").removesuffix("\ufffd").encode()
    if _is_utf8(body):
        return body
    meta = _META_CHARSET.search(body, 0, _META_BYTES)
    labels = [declared, meta[1].decode() if meta else None]
    named = [codec for label in labels if label and (codec := _codec(label))]
    if _is_mostly_utf8(body, bool(named)):
        return _repair_utf8(body)
    return _decode(body, _legacy_codec(body, named)).encode()


def _is_utf8(body: bytes) -> bool:
    """Arrow checks in place, ten times as fast as Python decodes."""
    bounds = pa.py_buffer(struct.pack("2q", 0, len(body)))
    with suppress(pa.ArrowInvalid):
        pa.LargeStringArray.from_buffers(1, bounds, pa.py_buffer(body)).validate(full=True)
        return True
    return False


def _decode(body: bytes, codec: str, errors: str = "replace") -> str:
    return codecs.getincrementaldecoder(codec)(errors).decode(body)


def _is_mostly_utf8(body: bytes, declares_legacy: bool) -> bool:
    text, size = codecs.utf_8_decode(body, "ignore", False)
    valid = text.encode()
    characters = len(valid.translate(None, _NOT_LEAD_BYTES))
    bad_bytes = size - len(valid)
    if not characters:
        return not bad_bytes and not declares_legacy
    if characters < bad_bytes <= min(_MAX_STRAYS, characters * _MAX_STRAYS_PER_CHARACTER):
        bad_bytes -= len(_STRAY.findall(body.decode(errors="surrogateescape")))
    # By chance, a double-byte charset has about one UTF-8 character for four bad bytes.
    return bad_bytes <= characters


def _repair_utf8(body: bytes) -> bytes:
    """A lone bad byte most likely comes from a windows-1252 template or advertisement."""
    text = _decode(body, "utf-8", "surrogateescape")
    text = _STRAY.sub(lambda stray: _WINDOWS_1252[ord(stray[0]) & 0xFF], text)
    return text.encode(errors="surrogateescape").decode(errors="replace").encode()


def _legacy_codec(body: bytes, declared: list[str]) -> str:
    """The detector tells scripts apart well, and declarations the charsets of one script."""
    # The detector is slow, and needs little to confirm a double-byte charset.
    wide = [codec for codec in declared if codec in _DOUBLE_BYTE]
    if wide and (guess := _detect(_phrases(body, _GLANCE_BYTES))) in wide:
        return guess
    phrases = _phrases(body, _SAMPLE_BYTES)
    guess = _guess(phrases)
    if guess in declared:
        return guess
    evidence = b"".join(phrases).translate(None, _ASCII_BYTES)
    is_varied = len(set(evidence)) >= _MIN_VARIETY
    for codec in declared:
        is_akin = any({codec, guess} <= family for family in _FAMILIES)
        # Servers declare Latin-1 by default, so that says less than other declarations.
        is_likely = not is_varied if codec == "cp1252" else is_akin
        if (is_likely or len(evidence) < _MIN_EVIDENCE) and _readable(phrases, codec):
            return codec
    # The detector takes a few marks such as » and © for the letters of another charset.
    is_marks = not is_varied and guess not in _DOUBLE_BYTE and all(byte < 0xC0 for byte in evidence)
    return "cp1252" if is_marks else guess


def _codec(label: str) -> str | None:
    """Python's name for the legacy charset that browsers use for a label."""
    label = label.encode("ascii", "ignore").decode().lower()
    encoding = webencodings.lookup(label) or webencodings.lookup(label.replace("cp", "windows-"))
    if encoding is None or encoding.name.startswith(("utf", "replacement", "x-user", "iso-2022")):
        return None
    return _SUPERSETS.get(encoding.name, str(encoding.codec_info.name))


def _phrases(body: bytes, enough: int) -> list[bytes]:
    """A sample of the text that is not ASCII, each piece starting on a whole character."""
    phrases, size, end = [], 0, 0
    for found in _PHRASE.finditer(body):
        # The detector also weighs the letters before an accent.
        phrases.append(body[max(end, found.start() - 12) : found.end()][:enough])
        size, end = size + len(phrases[-1]), found.end()
        if size >= enough:
            break
    return phrases


def _guess(phrases: list[bytes]) -> str:
    guess = _detect(phrases)
    if guess not in _DOUBLE_BYTE:
        # One bad byte rules a charset out, and sites often cut their teasers mid-character.
        for codec in _DOUBLE_BYTE:
            readable = _readable(phrases, codec)
            if readable and readable != phrases and _detect(readable) == codec:
                return codec
    return guess


def _detect(phrases: list[bytes]) -> str:
    detector = EncodingDetector()
    detector.feed(b" ".join(phrases), last=False)
    return _codec(detector.guess(tld=None, allow_utf8=False)) or "cp1252"


def _readable(phrases: list[bytes], codec: str) -> list[bytes]:
    """The phrases that `codec` decodes, if they are most of the sample."""
    readable = [phrase for phrase in phrases if "\ufffd" not in _decode(phrase, codec)]
    return readable if sum(map(len, readable)) >= 0.6 * sum(map(len, phrases)) else []
