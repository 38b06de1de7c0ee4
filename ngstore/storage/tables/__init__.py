"""Reads and writes of the tables. Each module covers one table, or a few that change together."""
