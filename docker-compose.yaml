# Airflow with Celery workers, on PostgreSQL and Valkey, with its store in SeaweedFS.
# See docs/cluster.md. tests/servers/test_cluster.py runs these very commands as processes.
name: crawlsift

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # Which rotates, unlike the default.

x-health: &health
  interval: 30s
  timeout: 30s
  retries: 5
  start_period: 3m
  start_interval: 5s

x-settings: &settings
  AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg2://airflow:${POSTGRES_PASSWORD:?run scripts/secrets}@postgres:5432/airflow
  AIRFLOW__CELERY__BROKER_URL: redis://:${VALKEY_PASSWORD:?run scripts/secrets}@valkey:6379/0
  AIRFLOW__CELERY__WORKER_CONCURRENCY: ${WORKER_SLOTS:-2}
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__PARALLELISM: ${MOST_TASKS:-32}
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
  AIRFLOW__CORE__FERNET_KEY: ${AIRFLOW_FERNET_KEY:?run scripts/secrets}
  AIRFLOW__API__BASE_URL: http://127.0.0.1:${AIRFLOW_PORT:-8080}
  AIRFLOW__API__SECRET_KEY: ${AIRFLOW_API_SECRET:?run scripts/secrets}
  AIRFLOW__API_AUTH__JWT_SECRET: ${AIRFLOW_JWT_SECRET:?run scripts/secrets}
  # A task may queue for hours behind full-size files. By default it would fail after ten minutes.
  AIRFLOW__SCHEDULER__TASK_QUEUED_TIMEOUT: 43200
  # Five seconds, the default, is too little when the workers have every core.
  AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: 60
  # The connection crawlsift_s3 outranks these. To leave SeaweedFS, it needs an endpoint_url.
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_DEFAULT_REGION: us-east-1
  AWS_ACCESS_KEY_ID: crawlsift
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run scripts/secrets}
  CRAWLSIFT_STORE: ${STORE:-s3://crawlsift}
  CRAWLSIFT_ENGINE: ${CRAWLSIFT_ENGINE:-local}

x-airflow: &airflow
  <<: *service
  build: .
  entrypoint: []
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  environment: *settings
  # Shared, so that the UI shows a task's log even when its worker is gone.
  volumes:
    - logs:/opt/airflow/logs
    # Or each new container would fetch models, lists and a stream's index again.
    - cache:/home/airflow/.cache/crawlsift
  depends_on: &ready
    prepare: {condition: service_completed_successfully}
    bucket: {condition: service_completed_successfully}
    valkey: {condition: service_healthy}

services:
  postgres:
    <<: *service
    image: postgres:18
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run scripts/secrets}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      <<: *health
      test: [CMD, pg_isready, --dbname=postgresql://airflow@postgres:5432]

  valkey:
    <<: *service
    image: valkey/valkey:9
    command: [valkey-server, --dir, /data, --appendonly, "yes", --requirepass, "${VALKEY_PASSWORD:?run scripts/secrets}"]
    environment:
      VALKEYCLI_AUTH: ${VALKEY_PASSWORD:?run scripts/secrets}
    volumes:
      - valkey:/data
    healthcheck:
      <<: *health
      test: [CMD-SHELL, valkey-cli -u redis://valkey:6379 ping | grep PONG]

  seaweedfs:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    # Its master, volume, filer and gRPC ports ask for no password. So it has no network at all,
    # and `s3` relays the one API that does, from a socket.
    network_mode: none
    command: >
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none -master.telemetry=false
      -master.volumePreallocate=false -master.volumeSizeLimitMB=1024 -volume.max=0
      -s3 -s3.localSocket=/data/s3.sock -s3.port.iceberg=0 -s3.iam=false
    environment:
      AWS_ACCESS_KEY_ID: crawlsift
      AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:?run scripts/secrets}
    volumes:
      - seaweedfs:/data
    healthcheck:
      <<: *health
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8333/healthz"]

  s3:
    <<: *service
    image: alpine/socat:1.8.0.3
    command: [-b, "262144", "TCP-LISTEN:8333,fork,reuseaddr,nodelay,backlog=512", UNIX-CONNECT:/data/s3.sock]
    volumes:
      - seaweedfs:/data:ro
    depends_on:
      seaweedfs: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD, wget, --quiet, --output-document=-, "http://s3:8333/healthz"]

  bucket:
    <<: *airflow
    restart: "no"
    command:
      - python
      - -c
      - |
        import boto3, contextlib
        s3 = boto3.client("s3")
        with contextlib.suppress(s3.exceptions.BucketAlreadyOwnedByYou, s3.exceptions.BucketAlreadyExists):
            s3.create_bucket(Bucket="crawlsift")
    depends_on:
      s3: {condition: service_healthy}

  prepare:
    <<: *airflow
    restart: "no"
    command: python -m crawlsift_airflow.prepare
    depends_on:
      postgres: {condition: service_healthy}

  api-server:
    <<: *airflow
    # Airflow reads passwords only from a file, and prints to its log any that it has to make up.
    command:
      - sh
      - -ec
      - |
        (umask 077; printenv PASSWORDS >"$$AIRFLOW_HOME/simple_auth_manager_passwords.json.generated")
        exec airflow api-server
    environment:
      <<: *settings
      PASSWORDS: '{"admin": "${UI_PASSWORD:?run scripts/secrets}"}'
    ports:
      - 127.0.0.1:${AIRFLOW_PORT:-8080}:8080
    healthcheck:
      <<: *health
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://api-server:8080/api/v2/version')"]

  scheduler:
    <<: *airflow
    command: python -m crawlsift_airflow.preloaded scheduler --skip-serve-logs
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --local, --job-type, SchedulerJob]

  dag-processor:
    <<: *airflow
    command: python -m crawlsift_airflow.preloaded dag-processor
    healthcheck:
      <<: *health
      test: [CMD, airflow, jobs, check, --local, --job-type, DagProcessorJob]

  worker:
    <<: *airflow
    command:
      - sh
      - -c
      - exec python -m crawlsift_airflow.preloaded celery worker --skip-serve-logs --celery-hostname "$$HOSTNAME"
    scale: ${WORKERS:-2}
    # Time to end the file in hand. A task that is cut off is retried.
    stop_grace_period: 5m
    depends_on:
      <<: *ready
      api-server: {condition: service_healthy}
    healthcheck:
      <<: *health
      test: [CMD-SHELL, 'celery --broker "$$AIRFLOW__CELERY__BROKER_URL" inspect ping --timeout 10 --destination "celery@$$HOSTNAME"']

volumes:
  cache:
  logs:
  postgres:
  seaweedfs:
  valkey:
