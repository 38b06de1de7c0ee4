"""A module for each table, or for a few that change together."""
