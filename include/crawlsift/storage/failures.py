"""One wording for whatever a disk, a web server or S3 refuses."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError
from urllib3.exceptions import HTTPError

from crawlsift.errors import TransientError


@contextmanager
def attempt(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, HTTPError, BotoCoreError, ClientError) as error:
        cause = getattr(error, "strerror", None) or error
        raise TransientError(f"Cannot {action}: {cause}") from error
