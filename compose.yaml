# Fewlabel on PostgreSQL, Redis and Celery. See docs/running.md.
x-server: &server
  restart: unless-stopped
  logging:
    driver: local  # It rotates, which the default does not.

x-fewlabel: &fewlabel
  <<: *server
  build: .
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    DATABASE_URL: postgres://fewlabel@postgres:5432/fewlabel
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for example in a file named .env}
    REDIS_URL: redis://redis:6379
    # Else links would name the container, which a browser cannot reach.
    FEWLABEL_URL: ${FEWLABEL_URL:-http://localhost:8000}
    # These are passed on if .env or the shell sets them.
    FEWLABEL_HOSTS:
    FEWLABEL_PROXIES:
    FEWLABEL_SECRET_KEY:
    FEWLABEL_S3_URL:
    FEWLABEL_TEXT_ENCODER:
    FEWLABEL_IMAGE_ENCODER:
    FEWLABEL_CHALLENGERS:
    FEWLABEL_RATE_LIMIT:
    FEWLABEL_WEBHOOK_NETWORKS:
    FEWLABEL_LOG_LEVEL:
    FEWLABEL_LOG_FORMAT:
    OMP_NUM_THREADS:
    AWS_ACCESS_KEY_ID:
    AWS_SECRET_ACCESS_KEY:
    AWS_DEFAULT_REGION:
    AWS_EC2_METADATA_DISABLED:
  volumes:
    - data:/data
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

x-timing: &timing
  interval: 10s
  timeout: 5s
  retries: 3
  start_period: 60s

x-background: &background
  <<: *fewlabel
  healthcheck:
    <<: *timing
    test: [CMD-SHELL, "find /tmp/alive -mmin -1 | grep -q ."]

services:
  web:
    <<: *fewlabel
    command: [fewlabel, serve, --host, 0.0.0.0, --port, "8000"]
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      <<: *timing
      test:
        - CMD
        - python
        - -c
        - from urllib.request import *; build_opener(ProxyHandler({})).open("http://127.0.0.1:8000/healthz")

  worker:
    <<: *background
    command: [fewlabel, worker, --alive-file, /tmp/alive]
    cpu_shares: 128  # Requests win the cores. A process's own priority counts only in its container.
    deploy:
      replicas: ${WORKERS:-1}

  gpu-worker:
    <<: *background
    profiles: [gpu]
    build:
      context: .
      args:
        TORCH: cuda
    command: [fewlabel, worker, --gpu, --alive-file, /tmp/alive]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}

  scheduler:
    <<: *background
    command: [fewlabel, scheduler, --alive-file, /tmp/alive]

  migrate:
    <<: *fewlabel
    command: [fewlabel, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    <<: *server
    image: postgres:17
    command: [postgres, -c, max_connections=200, -c, shared_buffers=512MB, -c, max_wal_size=4GB]
    shm_size: 1gb  # Docker's 64 MB is too little for parallel queries on large tables.
    environment:
      POSTGRES_USER: fewlabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
      POSTGRES_INITDB_ARGS: --locale=C.UTF-8 --data-checksums
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      <<: *timing
      # Over TCP, since the image's first start answers on a socket before it is ready.
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, fewlabel]

  redis:
    <<: *server
    image: redis:7
    # It only wakes the workers. The jobs are in the database, so it keeps nothing on disk.
    command: [redis-server, --save, "", --appendonly, "no"]
    healthcheck:
      <<: *timing
      test: [CMD, redis-cli, -e, -h, 127.0.0.1, -p, "6379", ping]

volumes:
  data:
  postgres:
