"""A module for each file format, which yields its rows."""
