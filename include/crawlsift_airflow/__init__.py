"""What the DAGs share. The engine itself never imports Airflow."""
