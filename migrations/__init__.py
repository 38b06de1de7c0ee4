"""Alembic migrations, installed as `ngstore.migrations`."""
