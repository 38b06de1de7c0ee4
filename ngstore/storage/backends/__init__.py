"""SQLite and Postgres, behind one kind of transaction."""
