"""The built-in reader plugins, each of which yields the rows of one file format."""
