"""A fitted model as one file, which answers with no store and holds no document."""
