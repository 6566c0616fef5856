"""librdkafka's mock cluster: a broker on loopback that speaks the Kafka protocol."""

import ctypes
import json
from ctypes import c_char_p, c_int64, c_void_p
from importlib.metadata import files

from confluent_kafka import Producer

_LIBRARY = next(file for file in files("confluent-kafka") if file.name.startswith("librdkafka"))


class Broker:
    def __init__(self):
        self._library = library = ctypes.CDLL(str(_LIBRARY.locate()))
        library.rd_kafka_conf_new.restype = library.rd_kafka_new.restype = c_void_p
        library.rd_kafka_mock_cluster_new.restype = c_void_p
        library.rd_kafka_mock_cluster_bootstraps.restype = c_char_p
        settings = c_void_p(library.rd_kafka_conf_new())
        library.rd_kafka_conf_set(settings, b"log_level", b"0", None, 0)
        self._client = c_void_p(library.rd_kafka_new(0, settings, None, 0))
        self._cluster = c_void_p(library.rd_kafka_mock_cluster_new(self._client, 1))
        self.address = library.rd_kafka_mock_cluster_bootstraps(self._cluster).decode()
        self.call("set_controller_id", 1, checked=False)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._library.rd_kafka_mock_cluster_destroy(self._cluster)
        self._library.rd_kafka_destroy(self._client)

    def call(self, function, *arguments, checked=True):
        error = getattr(self._library, f"rd_kafka_mock_{function}")(self._cluster, *arguments)
        assert not (checked and error), (function, error)

    def producer(self, **settings):
        usual = {"bootstrap.servers": self.address, "enable.metrics.push": False, "log_level": 0}
        return Producer(usual | settings)

    def topic(self, name, partitions=1):
        return Topic(self, name, partitions)


class Topic:
    def __init__(self, broker, name, partitions):
        self.broker, self.name, self.address = broker, name, f"kafka://{broker.address}/{name}"
        broker.call("topic_create", name.encode(), partitions, 1)
        self._producer = broker.producer(**{"compression.type": "lz4"})

    def send(self, *messages, partition=0):
        """A text stands for a document, and a dict for its JSON."""
        for message in messages:
            row = {"text": message} if isinstance(message, str) else message
            value = json.dumps(row).encode() if isinstance(row, dict) else row
            self._producer.produce(self.name, value, partition=partition)
        assert not self._producer.flush(30)

    def recreated(self, partitions=1):
        self.broker.call("topic_delete", self.name.encode())
        return Topic(self.broker, self.name, partitions)

    def expire(self, before, partition=0):
        """As retention would."""
        self.broker.call("partition_delete_records", self.name.encode(), partition, c_int64(before))
