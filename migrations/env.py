"""Run by Alembic, on a connection whose transaction ngstore has begun and will commit."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
