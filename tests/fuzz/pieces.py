"""What inputs are made of: the strings that each parser gives a meaning to, whole and cut short."""

from hypothesis import settings
from hypothesis import strategies as st

briefly = settings(max_examples=30) if settings().derandomize else settings()
"""Few examples among the ordinary tests, and as many as `make fuzz` asks for."""

TEXT = [
    *"aZ17 \n\t\r\0.,:-_'\"$[]|/#{`@%=+(",
    # Of every width in UTF-8, longer in lower case, longer in NFKC, marks, and odd spaces.
    *"éȺİß的着。」ก้한😀𠀀\U0010ffffﷺ１²…’\xad\xa0\u200b\u2028\u3000\ufeff\ufffd",
    *("the ", "A cat sat. ", "U.S", "...", "\n\n", "```", " | ", "$x$", "://", "[edit]", "[12]"),
    *("[EMAIL]", "<unk>", "lorem ipsum", "casino ", "a@b.com", " at ", " dot ", "%40", "%25"),
    *("Tel: ", "415-555-2671", "8.8.", "2a03:", "DE89", "password=", "?token=", "bearer ", "eyJ"),
    *("sk-", "Ab3dEf6hIj9kLm2n", "-----BEGIN RSA PRIVATE KEY-----", "-----"),
]
ADDRESS = [
    *"a1.-_:/\\?#&@[]%*^|,;\"'<>! \t\0ß。中\u200d",
    *("http://", "www.", "a.com", "xn--", "%2e", "%ff", "::1", "0.0.0.0 ", "||", "co.uk"),
]
_TAGS = """a b body br button caption code dialog div font form frameset h1 head li main math nav
    nobr noscript option p plaintext pre script select selectedcontent span style svg table td
    template textarea title tr x-y"""
HTML = [
    *(form.format(tag) for tag in _TAGS.split() for form in ("<{}>", "</{}>")),
    *"<>\"'= \n\t\0\x1a:aZ1é中😀\xad",
    *("&nGt;", "&#xD800;", "&#0", "&amp", "<!--", "-->", "<![CDATA[", "</s", "x" * 1000),
    *("Some words that make a sentence of prose, and then a few more. ", "cookie", "display"),
    *('<p class="hidden ', '<p style="', '<p id="', "<p hidden>", "<a href=", "<td colspan=99>"),
    *('<img class=tex alt="', '<math alttext="', "<annotation encoding=application/x-tex>"),
    *("<script type=math/tex>", "<script type=application/ld+json>", '"@type":"'),
    *('<meta name=description content="', '<link rel=canonical href="', "<meta name=robots "),
    *("content=noai>", "content=noai", "<meta name=tdm-reservation content=1>"),
]
BODY = [
    *(bytes([byte]) for byte in b"<a0 \n\0\x0e\x1b\x80\x8e\x8f\xa4\xc3\xe4\xf0\xff"),
    *(b"<p>Some text.", "中文".encode(), "中文".encode("gbk"), b"\xed\xa0\x80", b"\r\n", b"5\r\n"),
    *(b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff", b"\0\xd8"),
    *(b"\x1b$B", b"\x1b(", b"\x1b$", b"(" * 9),
    *(b"<meta charset=", b"gbk>", b"euc-jp>", b"utf-16>", b"ffffffffffffffff\r\n", b"0;"),
    *(b"\x1f\x8b\x08", b"\x1f\x8b\x08\x08", b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18"),
]
FILE = [
    *BODY,
    b"x" * 6000,
    *(b"WARC/1.0\r\n", b"WARC-Type: response\r\n", b"Content-Length: ", b"9" * 19, b"\r\n\r\n"),
    *(b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 100 \r\n\r\n", b"Transfer-Encoding: chunked\r\n"),
    *(b"http://a ", b"1.1 20080509190241 text/html ", b"\x5d\x2a\x4d\x18", b"\x50\x2a\x4d\x18"),
    *(b'{"text":', b'"a"', b"}\n", b"[", b'"', b",", b"\\ud800", b"\\", b"1e999", b"NaN", b"PAR1"),
]


def jumbles(pieces, most=30):
    """Some of the pieces, a few of them many times over."""
    runs = st.sampled_from([*pieces, *pieces, *(piece * 12 for piece in pieces)])
    return st.lists(runs, max_size=most).map(pieces[0][:0].join)


@st.composite
def mangled(draw, originals, pieces):
    """One of the originals, with some stretches replaced and perhaps without its end."""
    content = draw(originals)
    for _ in range(draw(st.integers(1, 4))):
        start = draw(st.integers(0, len(content)))
        stop = start + draw(st.sampled_from([0, 1, 1, 2, 4, 20, len(content)]))
        content = content[:start] + draw(jumbles(pieces, 2)) + content[stop:]
    return content
