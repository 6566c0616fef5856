"""A PyFlink job that sifts JSON Lines of id, url and text or html: python flink_sift.py IN OUT

With Kafka as the two tables' connector, it sifts a stream. docs/extending.md says how to make its
environment.
"""

import sys
from pathlib import Path

from pyflink.table import DataTypes, EnvironmentSettings, Schema, TableDescriptor, TableEnvironment
from pyflink.table.udf import udf

import crawlsift


def strings(*names):
    return DataTypes.ROW([DataTypes.FIELD(name, DataTypes.STRING()) for name in names])


GIVEN = strings("id", "url", "text", "html")
SIFTED = strings("id", "url", "text", "language", "reason")


@udf(result_type=SIFTED, func_type="pandas")
def sift(frame):
    return crawlsift.sift(frame)[SIFTED.names]


def files(folder, row):
    schema = Schema.new_builder().from_row_data_type(row).build()
    table = TableDescriptor.for_connector("filesystem").schema(schema).format("json")
    return table.option("path", f"file://{Path(folder).resolve()}").build()


def main(source, target):
    flink = TableEnvironment.create(EnvironmentSettings.in_streaming_mode())
    flink.get_config().set("python.executable", sys.executable)
    rows = flink.from_descriptor(files(source, GIVEN))
    rows.map(sift).execute_insert(files(target, SIFTED)).wait()


if __name__ == "__main__":
    main(*sys.argv[1:])
