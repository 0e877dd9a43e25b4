# A cluster on one machine. docs/operations.md says how to make .env, which holds the four secrets.
name: udom

x-udom: &udom
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 35s # a worker drains for 25
  env_file:
    - {path: udom.env, required: false} # any further settings, such as publishers' keys
  environment:
    UDOM_DATABASE_URL: postgresql://udom:${POSTGRES_PASSWORD:?set it in .env}@postgres/udom
    UDOM_NATS_URL: nats://nats:4222
    UDOM_NATS_TOKEN: ${NATS_TOKEN:?set it in .env}
    UDOM_METRICS_TOKEN: ${METRICS_TOKEN:?set it in .env}
    UDOM_JOBS: ${WORKER_JOBS:-2}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
  depends_on:
    postgres:
      condition: service_healthy
    nats:
      condition: service_started
  logging: &rotated
    driver: local

services:
  server:
    <<: *udom
    command: [serve, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["server:/var/lib/udom"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]

  worker:
    <<: *udom
    command: [worker, --host, 0.0.0.0, --port, "8001"]
    deploy:
      replicas: ${WORKERS:-1}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as u; u.urlopen('http://127.0.0.1:8001/livez')"]

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    command:
      - postgres
      - --max_connections=200
      - --shared_buffers=1GB
      - --max_wal_size=4GB
      - --checkpoint_timeout=15min
      - --wal_compression=on
    shm_size: 1gb
    environment:
      POSTGRES_USER: udom
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=udom]
      interval: 5s
      start_period: 60s
    logging: *rotated

  nats:
    image: nats:2.15
    restart: unless-stopped
    command: [--jetstream, --store_dir=/data, "--auth=${NATS_TOKEN:?set it in .env}"]
    volumes: ["nats:/data"]
    logging: *rotated

  prometheus:
    image: prom/prometheus:v3.16.0
    restart: unless-stopped
    # The objective of availability looks back 30 days, and Prometheus keeps 15 by default.
    command:
      - --config.file=/etc/udom/prometheus.yml
      - --storage.tsdb.path=/prometheus
      - --storage.tsdb.retention.time=90d
    secrets: [metrics_token]
    volumes: ["./prometheus:/etc/udom:ro", "prometheus:/prometheus"]
    logging: *rotated

  grafana:
    image: grafana/grafana:13.3.1
    restart: unless-stopped
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_SECURITY_ADMIN_PASSWORD: ${GRAFANA_PASSWORD:?set it in .env}
    volumes:
      - ./grafana/provisioning/datasources:/etc/grafana/provisioning/datasources:ro
      - ./grafana/provisioning/dashboards:/etc/grafana/provisioning/dashboards:ro
      - ./grafana/dashboards:/etc/udom/dashboards:ro
      - grafana:/var/lib/grafana
    logging: *rotated

secrets:
  metrics_token:
    environment: METRICS_TOKEN

volumes:
  server:
  postgres:
  nats:
  prometheus:
  grafana:
