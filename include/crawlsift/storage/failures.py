"""One wording for whatever a disk, a web server or S3 refuses."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from botocore.exceptions import BotoCoreError, ClientError, NoCredentialsError
from urllib3.exceptions import HTTPError

from crawlsift.errors import CrawlsiftError, TransientError

_MISTAKES = (403, 404)
_KEYS = "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, AWS_PROFILE, or Airflow's crawlsift_s3"
_REMEDIES = {
    "NoSuchBucket": "there is no such bucket. Check its name, or create it.",
    "InvalidAccessKeyId": f"the access key is unknown. Check {_KEYS}.",
    "SignatureDoesNotMatch": f"the secret key is wrong. Check {_KEYS}.",
}


@contextmanager
def attempt(action: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, zlib.error, HTTPError, BotoCoreError, ClientError) as error:
        is_lasting = isinstance(error, NoCredentialsError) or status_of(error) in _MISTAKES
        kind = CrawlsiftError if is_lasting else TransientError
        raise kind(f"Cannot {action}: {_cause(error)}") from error


def _cause(error: Exception) -> object:
    if isinstance(error, NoCredentialsError):
        return f"there are no credentials. Set {_KEYS}."
    if isinstance(error, ClientError):
        return _REMEDIES.get(error.response.get("Error", {}).get("Code", ""), error)
    return getattr(error, "strerror", None) or error


def status_of(error: Exception) -> int:
    """The HTTP status with which S3 refused, or 0."""
    if isinstance(error, ClientError):
        return int(error.response["ResponseMetadata"]["HTTPStatusCode"])
    return 0
