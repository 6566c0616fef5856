"""Reject the pages whose publishers have opted out of training."""

from crawlsift.algorithms.opt_outs import meta_tags, says_noai
from crawlsift.errors import BadPageError
from crawlsift.formats import Html
from crawlsift.settings import Settings

_ROBOTS, _TDM = "x-robots-tag", "tdm-reservation"


class OptOuts(Settings):
    noai: bool = True
    """Honour `noai` in a robots meta tag or an X-Robots-Tag header."""
    tdm: bool = True
    """Honour a reservation of text and data mining rights, in a meta tag or a header."""

    def check(self, page: Html) -> None:
        """Raises BadPageError for a page that opts out."""
        tags = list(meta_tags(page.utf8))
        robots = [said for name, said in tags if name.endswith(("robots", "bot", _ROBOTS))]
        if self.noai and any(map(says_noai, robots + page.headers.get_all(_ROBOTS))):
            raise BadPageError("opt_out:noai")
        # The page's own word overrides the server's, either way.
        reserved = [said for name, said in tags if name == _TDM and said in ("0", "1")]
        if self.tdm and "1" in (reserved or page.headers.get_all(_TDM)):
            raise BadPageError("opt_out:tdm")
