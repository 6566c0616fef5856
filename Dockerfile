# Airflow's own image, so that its Helm chart can run this one. Its user, airflow, is not root.
FROM apache/airflow:slim-3.3.2-python3.11 AS base

# Numba's cache is keyed by CPU, so the kernels are compiled for a class of CPUs and not for the
# machine that builds. x86-64-v3 is any with AVX2; for an older one, pass --build-arg CPU=x86-64-v2.
FROM base AS amd64
ARG CPU=x86-64-v3
ENV NUMBA_CPU_NAME=${CPU}
FROM base AS arm64
ENV NUMBA_CPU_NAME=generic

FROM ${TARGETARCH}
ENV NUMBA_CPU_FEATURES=""
USER airflow
# A volume takes its owner from the folder that it covers.
RUN mkdir -p /home/airflow/.cache/crawlsift

COPY --chown=airflow:0 pyproject.toml requirements.txt README.md scripts/compile_kernels.py /tmp/source/
COPY --chown=airflow:0 include /tmp/source/include
RUN pip install --no-cache-dir --constraint /tmp/source/requirements.txt "/tmp/source[airflow]" \
    && python /tmp/source/compile_kernels.py && rm -r /tmp/source

COPY --chown=airflow:0 dags /opt/airflow/dags
COPY --chown=airflow:0 plugins /opt/airflow/plugins
