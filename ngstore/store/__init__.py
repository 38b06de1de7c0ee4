"""The database: its schema, its transactions, and all of the SQL."""
