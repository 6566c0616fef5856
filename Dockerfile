FROM python:3.11-slim-bookworm

RUN useradd --create-home airflow && install --directory --owner airflow /opt/airflow/logs /opt/venv \
    && chown airflow /opt/airflow
USER airflow
ENV AIRFLOW_HOME=/opt/airflow VIRTUAL_ENV=/opt/venv PATH=/opt/venv/bin:$PATH
WORKDIR /opt/airflow

COPY --chown=airflow pyproject.toml requirements.txt README.md /tmp/source/
COPY --chown=airflow include /tmp/source/include
# The last command compiles the kernels, so that no task has to.
RUN python -m venv /opt/venv \
    && pip install --no-cache-dir --constraint /tmp/source/requirements.txt "/tmp/source[airflow]" \
    && crawlsift run sample --store /tmp/store && rm -r /tmp/store /tmp/source

COPY dags dags
ENTRYPOINT ["airflow"]
