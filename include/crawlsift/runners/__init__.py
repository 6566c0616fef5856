"""Runners map `pipeline.work` over tasks. The one for Airflow is the DAG."""
