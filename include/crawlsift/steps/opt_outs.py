"""Reject the pages whose publishers have opted out of training."""

from crawlsift.algorithms.opt_outs import meta_tags, says_noai
from crawlsift.errors import BadPageError
from crawlsift.formats import Html
from crawlsift.settings import Settings

_ROBOTS, _TDM = "x-robots-tag", "tdm-reservation"
_ABOUT_THE_PAGE = ("keywords", "description", "title", "author", "tag", "tags")
"""How the names of meta tags that address no crawler end. A crawler may be called anything."""


class OptOuts(Settings):
    noai: bool = True
    """Honour `noai` in a robots meta tag or an X-Robots-Tag header."""
    tdm: bool = True
    """Honour a reservation of text and data mining rights, in a meta tag or a header."""

    def check(self, page: Html) -> None:
        """Raises BadPageError for a page that opts out."""
        tags = list(meta_tags(page.utf8))
        robots = [said for name, said in tags if _addresses_crawlers(name)]
        if self.noai and any(map(says_noai, robots + page.headers.get_all(_ROBOTS))):
            raise BadPageError("opt_out:noai")
        # The page's own word overrides the server's, either way.
        reserved = [said for name, said in tags if name == _TDM and said in ("0", "1")]
        in_headers = " ".join(page.headers.get_all(_TDM)).replace(",", " ").split()
        if self.tdm and "1" in (reserved or in_headers):
            raise BadPageError("opt_out:tdm")


def _addresses_crawlers(name: str) -> bool:
    return name == _ROBOTS or (bool(name) and not name.endswith(_ABOUT_THE_PAGE))
