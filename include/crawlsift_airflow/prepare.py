"""`python -m crawlsift_airflow.prepare` readies Airflow's database. Every start may run it."""

from airflow.configuration import write_default_airflow_configuration_if_needed
from airflow.models.pool import Pool
from airflow.utils.db import upgradedb

from crawlsift.runners.engines import POLITE_DOWNLOADS
from crawlsift_airflow import DOWNLOADS


def prepare() -> None:
    # Services that start without this file would each make up secret keys of their own.
    write_default_airflow_configuration_if_needed()
    upgradedb()
    if not Pool.get_pool(DOWNLOADS):
        description = "How many input files crawlsift reads at once, over all runs."
        Pool.create_or_update_pool(DOWNLOADS, POLITE_DOWNLOADS, description, include_deferred=False)


if __name__ == "__main__":
    prepare()
