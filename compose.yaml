# Fewlabel on PostgreSQL, Redis and Celery. See docs/running.md.
x-fewlabel: &fewlabel
  build: .
  environment:
    DATABASE_URL: postgres://fewlabel@postgres/fewlabel
    PGPASSWORD: ${POSTGRES_PASSWORD:?Set POSTGRES_PASSWORD, for example in a file named .env}
    REDIS_URL: redis://redis
    FEWLABEL_HOSTS: ${FEWLABEL_HOSTS:-}
  volumes:
    - data:/data

x-service: &service
  <<: *fewlabel
  restart: unless-stopped
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  web:
    <<: *service
    command: fewlabel serve --host 0.0.0.0
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *service
    command: fewlabel worker

  migrate:
    <<: *fewlabel
    command: fewlabel migrate
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fewlabel
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username fewlabel
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    restart: unless-stopped
    healthcheck:
      test: redis-cli ping
      interval: 3s
      retries: 20

volumes:
  data:
  postgres:
