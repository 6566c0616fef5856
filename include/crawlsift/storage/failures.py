"""One wording for whatever a disk, a web server or S3 refuses."""

from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import HTTPError

from crawlsift.errors import CrawlsiftError


@contextmanager
def attempt(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPError, BotoCoreError, ClientError) as error:
        cause = getattr(error, "strerror", None) or error
        raise CrawlsiftError(f"Cannot {action}: {cause}") from error
