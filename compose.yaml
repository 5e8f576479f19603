# PostgreSQL, the server and a worker. Put the three secrets in a file called .env, then: docker compose up --build
x-wayvane: &wayvane
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  environment:
    WAYVANE_DATABASE_URL: postgresql://wayvane@database/wayvane
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    WAYVANE_ADMIN_KEY: ${WAYVANE_ADMIN_KEY:?set it in .env}
    WAYVANE_READ_KEY: ${WAYVANE_READ_KEY:?set it in .env}
    WAYVANE_FEED_KEY: ${WAYVANE_FEED_KEY:-}
    WAYVANE_TIMEZONE: ${WAYVANE_TIMEZONE:-UTC}
    WAYVANE_RETRAIN_HOURS: ${WAYVANE_RETRAIN_HOURS:-24}
  volumes:
    - models:/data
  depends_on:
    database:
      condition: service_healthy

services:
  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: wayvane
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wayvane]
      interval: 5s

  server:
    <<: *wayvane
    command: [serve, --no-jobs, --workers, "2"]
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *wayvane
    command: [worker]
    healthcheck:
      disable: true

volumes:
  database:
  models:
