import uuid

import pytest

from kafka_mock import Broker


@pytest.fixture(scope="module", autouse=True)
def _own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "stream-cache"))
        yield


@pytest.fixture(scope="module")
def broker():
    with Broker() as running:
        yield running


@pytest.fixture
def topic(broker):
    return broker.topic(f"t{uuid.uuid4().hex[:8]}", partitions=2)
