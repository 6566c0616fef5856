# Airflow on PostgreSQL, with its store in SeaweedFS. See docs/operating.md.
name: crawlsift

x-airflow: &airflow
  build: .
  restart: unless-stopped
  environment:
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?run scripts/secrets > .env}@postgres/airflow
    AIRFLOW__CORE__EXECUTOR: LocalExecutor
    AIRFLOW__CORE__PARALLELISM: ${WORKERS:-4}
    AIRFLOW__CORE__LOAD_EXAMPLES: "false"
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run scripts/secrets > .env}
    AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_SECRET:?run scripts/secrets > .env}
    AWS_ENDPOINT_URL: http://seaweedfs:8333
    AWS_DEFAULT_REGION: us-east-1
    AWS_ACCESS_KEY_ID: crawlsift
    AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run scripts/secrets > .env}
    CRAWLSIFT_STORE: s3://crawlsift
  volumes:
    - logs:/opt/airflow/logs
  depends_on:
    migrate: {condition: service_completed_successfully}
    bucket: {condition: service_completed_successfully}

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/secrets > .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, airflow]
      interval: 5s
      retries: 20

  seaweedfs:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    command: >
      server -dir=/data -ip=seaweedfs -master.telemetry=false -master.volumeSizeLimitMB=1024
      -volume.max=0 -s3 -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: crawlsift
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run scripts/secrets > .env}
    volumes:
      - seaweedfs:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://seaweedfs:8333/healthz"]
      interval: 5s
      retries: 20

  bucket:
    <<: *airflow
    restart: "no"
    entrypoint:
      - python
      - -c
      - |
        import boto3, contextlib
        s3 = boto3.client("s3")
        with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou, s3.exceptions.BucketAlreadyExists):
            s3.create_bucket(Bucket="crawlsift")
    depends_on:
      seaweedfs: {condition: service_healthy}

  migrate:
    <<: *airflow
    restart: "no"
    command: db migrate
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *airflow
    command: api-server
    ports:
      - 127.0.0.1:8080:8080

  scheduler:
    <<: *airflow
    command: scheduler --skip-serve-logs

  dag-processor:
    <<: *airflow
    command: dag-processor

volumes:
  logs:
  postgres:
  seaweedfs:
