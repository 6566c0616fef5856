"""The environment variables by which S3 and clusters are reached. An empty one is unset."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

AWS_KEYS = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN")
_S3 = (AWS_KEYS, ("AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"), ("AWS_DEFAULT_REGION", "AWS_REGION"))


def s3_variables() -> dict[str, str]:
    """This process's, in whole groups: another's session token would spoil these keys."""
    groups = (group for group in _S3 if any(map(os.environ.get, group)))
    return {name: os.environ.get(name, "") for group in groups for name in group}


def set_variables(variables: Mapping[str, str]) -> None:
    for name, value in variables.items():
        if value:
            os.environ[name] = value
        else:
            os.environ.pop(name, None)


@contextmanager
def having_variables(variables: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ.get(name, "") for name in variables}
    set_variables(variables)
    try:
        yield
    finally:
        set_variables(before)
