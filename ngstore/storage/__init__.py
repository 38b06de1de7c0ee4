"""All the SQL: the schema, the two databases, the tables, and upkeep."""
