# ngstore on Postgres. See "Run the service" in docs/production.md.
services:
  ngstore:
    build: .
    restart: unless-stopped
    ports: ["127.0.0.1:8000:8000"]
    environment:
      NGSTORE_DB: postgresql://ngstore@postgres/ngstore
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      NGSTORE_TOKEN: ${NGSTORE_TOKEN:?choose a token of at least 8 characters}
      NGSTORE_READ_TOKEN: ${NGSTORE_READ_TOKEN:-}
    depends_on:
      postgres:
        condition: service_healthy
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: ngstore
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # While it makes a new database, the image runs a temporary server that does not listen on TCP.
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "ngstore"]
      interval: 2s
      retries: 30
volumes:
  postgres:
