"""Runners take a job from its start to its result. The one for Airflow is the DAG."""
