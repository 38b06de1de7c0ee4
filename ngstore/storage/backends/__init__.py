"""The SQLite and Postgres backends, which share one interface for transactions."""
