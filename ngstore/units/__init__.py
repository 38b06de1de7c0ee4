"""The built-in units."""
