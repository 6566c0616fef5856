"""Stores, with S3 settings from an Airflow connection if there is one."""

import os
from functools import cache

from airflow.sdk import Connection
from airflow.sdk.exceptions import AirflowNotFoundException

from crawlsift.errors import CrawlsiftError
from crawlsift.runners.variables import AWS_KEYS, set_variables
from crawlsift.storage.sources import open_store
from crawlsift.storage.store import Store

CONNECTION = "crawlsift_s3"

# The amazon provider's names, so that an `aws` connection serves as it is.
_EXTRAS = {
    "endpoint_url": "AWS_ENDPOINT_URL_S3",
    "region_name": "AWS_DEFAULT_REGION",
    "aws_session_token": "AWS_SESSION_TOKEN",
    "profile_name": "AWS_PROFILE",
}


def connected_store(address: str) -> Store:
    """In a task or in the API server, outside its event loop.

    The connection becomes this process's AWS variables, so it also serves S3 inputs and models,
    and `open_release(store.address)`.
    """
    set_variables(_inherited() | _connection_variables())
    return open_store(address)


@cache
def _inherited() -> dict[str, str]:
    """What a long-lived process goes back to when the connection is changed or deleted."""
    return {name: os.environ.get(name, "") for name in (*AWS_KEYS, *_EXTRAS.values())}


def _connection_variables() -> dict[str, str]:
    try:
        connection = Connection.get(CONNECTION)
    except AirflowNotFoundException:
        return {}
    extras, keys = connection.extra_dejson, (connection.login or "", connection.password or "", "")
    if extras.keys() - _EXTRAS.keys() or connection.host or bool(keys[0]) != bool(keys[1]):
        raise CrawlsiftError(
            f"The connection {CONNECTION} takes an access key as its login with the secret key as "
            f"its password, no host, and only these extras: {', '.join(_EXTRAS)}."
        )
    # Inherited keys would outrank the connection's profile, and spoil its keys with their token.
    own = dict(zip(AWS_KEYS, keys, strict=True)) if keys[0] or "profile_name" in extras else {}
    return own | {_EXTRAS[name]: str(value or "") for name, value in extras.items()}
