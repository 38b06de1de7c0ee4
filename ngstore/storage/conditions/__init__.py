"""The translation of a `where` condition into SQL that means the same on SQLite and on Postgres."""
