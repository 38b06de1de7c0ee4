"""All of ngstore's SQL: the schema, the two database backends, the tables, and maintenance."""
