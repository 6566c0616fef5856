import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from crawlsift.algorithms.addresses import covering_hashes, line_entries, row_entries
from crawlsift.errors import BadPageError, CrawlsiftError
from crawlsift.steps import blocklist
from crawlsift.steps.blocklist import Blocklist
from crawlsift.storage.sources import open_store
from processes import eventually


@pytest.fixture
def saved(tmp_path):
    def save(content, name="list.txt"):
        open_store(tmp_path).put(name, content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


def reason(lists, url):
    try:
        lists.check(url)
    except BadPageError as fault:
        return fault.reason
    return None


@pytest.mark.parametrize(
    ("entry", "covered", "spared"),
    [
        ("a.com", "http://a.com https://x.y.A.COM.:8080/p a.com", "http://ba.com http://a.com.cn"),
        ("a.com", "http://me:pw@a.com/ <http://a.com>", "http://a.com@b.com http://b.com/a.com"),
        ("HTTPS://A.com.:443/", "http://a.com/x http://b.a.com", "http://b.com?u=http://a.com"),
        ("www.a.com", "http://a.com http://www.a.com/x", "http://blog.a.com"),
        ("*.a.com", "http://a.com http://b.a.com", "http://b.com"),
        ("||a.com^", "http://b.a.com", "http://b.com"),
        (".xxx", "http://a.xxx", "http://xxx.com"),
        ("Bücher.de", "http://xn--bcher-kva.de http://B%C3%BCcher.de", "http://bucher.de"),
        ("xn--fsqu00a.xn--fiqs8s", "http://www.例子。中国/", "http://例.中国"),
        ("1.2.3.4", "http://1.2.3.4:81/x", "http://11.2.3.4"),
        ("[2001:db8::1]", "http://[2001:DB8::1]:80/", "http://[2001:db8::2]/"),
        ("a.com/ads/", "http://www.a.com/ads http://a.com/Ads/x?y", "http://a.com/adsl a.com"),
        ("http://a.com/ads/*", "https://a.com/ads?x https://a.com/ads#x", "http://b.com/ads"),
        ("a.com/?p=1", "http://a.com?p=1 http://a.com/?p=1&q=2", "http://a.com/?p=12 a.com"),
        ("a.com?p=1", "http://a.com/?p=1", "http://a.com/"),
        ("a.com/x,y#top", "http://a.com/x,y", "http://a.com/x"),
        ("a.com/中文", "http://a.com/%E4%B8%AD%E6%96%87/1", "http://a.com/中"),
    ],
)
def test_what_an_entry_covers(saved, entry, covered, spared):
    lists = Blocklist(block=saved(entry))
    assert {reason(lists, url) for url in covered.split()} == {"blocked:list"}
    assert {reason(lists, url) for url in spared.split()} == {None}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("list.txt", "# c.com\n\n a.com\t# like c.com\n! c.com\nb.com#c.com"),
        ("list.txt", "\ufeffa.com\r\nb.com\r\n"),
        ("list.txt", "a.com\rb.com\r"),
        ("list.txt", "a.com\r\nb.com\r\n".encode("utf-16")),
        ("list.txt", "\"a.com\", 'b.com'"),
        ("list.txt", "a.com\nb.com\nc.com##.banner\n@@||c.com^"),
        ("list.txt.gz", gzip.compress(b"a.com\nb.com\n")),
        ("list", "127.0.0.1 localhost\n::1 ip6-localhost\n0.0.0.0\ta.com b.com # c.com\n"),
        ("list.csv", 'rank,domain,note\n1,a.com,c.com\n2,"b.com",\n,,\n'),
        ("list.csv", "score,seen,domain\n0.95,01.02.2025,a.com\n1.5e-3,,b.com\n"),
        ("list.csv", "http://a.com/;c.com\nhttp://b.com/;spam\n"),
    ],
)
def test_lists_as_people_save_them(saved, name, content):
    lists = Blocklist(block=saved(content, name))
    found = [reason(lists, f"http://{host}/") for host in ("a.com", "b.com", "c.com", "127.0.0.1")]
    assert found == ["blocked:list", "blocked:list", None, None]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("<html>\n<h1>Not Found</h1>\n</html>", "3 of its lines hold no domain"),
        (gzip.compress(b"a.com\n" * 99)[:-9], "cut off"),
        (b"PK\x03\x04a.com", "not text"),
    ],
)
def test_a_file_that_is_no_list_is_refused(saved, content, message):
    with pytest.raises(CrawlsiftError, match=rf"list\.txt: .*{message}"):
        Blocklist(block=saved(content)).check("http://a.com")


def test_the_most_specific_entry_decides_and_allow_wins_a_tie(saved):
    block = saved("a.com\nbad.good.a.com\ntie.com\ngood.a.com/bad")
    lists = Blocklist(block=block, allow=saved("good.a.com\ntie.com\na.com/ok", "fine"))
    for url in ("x.good.a.com", "tie.com", "a.com/ok/1", "other.com", ""):
        assert reason(lists, url) is None
    for url in ("a.com", "bad.good.a.com", "good.a.com/bad"):
        assert reason(lists, url) == "blocked:list"


def test_only_rejects_the_rest(saved):
    lists = Blocklist(only=saved(".edu", "schools"), block=saved("bad.edu"))
    found = [reason(lists, url) for url in ("a.edu", "bad.edu", "a.com", "")]
    assert found == [None, "blocked:list", "not_listed", "not_listed"]
    with pytest.raises(ValidationError, match="use `only`"):
        Blocklist(allow="schools")


def test_ut1_categories(saved, tmp_path):
    saved(gzip.compress(b"a.com"), "ut1/adult/domains.gz")
    saved("b.com/x", "ut1/adult/urls")
    saved("Not for c.com", "ut1/adult/usage")
    saved("c.com", "ut1/press/domains")
    ut1, urls = tmp_path / "ut1", ("a.com", "b.com/x", "c.com")
    adult = ["blocked:adult", "blocked:adult"]
    assert [reason(Blocklist(block=ut1), url) for url in urls] == [*adult, "blocked:press"]
    for lists in (Blocklist(block=ut1, categories="Adult"), Blocklist(block=ut1 / "adult")):
        assert [reason(lists, url) for url in urls] == [*adult, None]
    with pytest.raises(CrawlsiftError, match=r"no category 'adlut'\. They have: adult, press"):
        Blocklist(block=ut1, categories=["adlut"]).models()
    saved("d.com", "ut1/liste_blanche/domains")
    with pytest.raises(CrawlsiftError, match="choose `categories`"):
        Blocklist(block=ut1).models()


def test_a_list_called_domains_hides_no_other_in_its_folder(saved):
    saved("a.com", "lists/domains.txt")
    lists = Blocklist(block=saved("b.com", "lists/hosts.txt").parent)
    assert [reason(lists, url) for url in ("a.com", "b.com")] == [
        "blocked:domains",
        "blocked:hosts",
    ]


def test_models_follow_the_content(saved, tmp_path):
    saved("a.com", "lists/one")
    lists = Blocklist(block=tmp_path / "lists")
    first = lists.models()
    saved("b.com", "lists/one")
    assert lists.models() != first
    saved("a.com", "lists/one")
    assert lists.models() == first
    saved("b.com", "lists/two")
    assert lists.models() != first
    with pytest.raises(CrawlsiftError, match="missing: No such file"):
        Blocklist(block=tmp_path / "missing").models()


def test_the_same_content_is_compiled_once(saved, monkeypatch):
    assert reason(Blocklist(block=saved("a.com")), "a.com") == "blocked:list"
    monkeypatch.delattr(blocklist, "_hashes")
    assert reason(Blocklist(block=saved("a.com", "copy")), "a.com") == "blocked:copy"


def test_lists_in_s3(bucket):
    store = open_store(bucket)
    store.put("ut1/adult/domains", b"a.com")
    assert reason(Blocklist(block=f"{bucket}/ut1/"), "a.com") == "blocked:adult"
    address = f"{bucket}/ut1/adult/domains"
    assert reason(Blocklist(block=address), "a.com") == "blocked:domains"
    store.put("ut1/adult/domains", b"b.com")
    eventually(lambda: {"blocked:domains": True}[reason(Blocklist(block=address), "b.com")], 60)


@given(st.text('a.:/?#@[]%&*|^," \n中\udc80'))
def test_no_line_or_url_breaks_the_parsers(text):
    text = text.encode(errors="replace").decode()
    assert list(covering_hashes(text))
    for entries in (line_entries(text), row_entries(text)):
        assert all(0 <= entry < 1 << 64 for entry in entries or ())
