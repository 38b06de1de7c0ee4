"""Texts into n-gram counts, in numpy. Nothing here knows of SQL, files or classifiers."""
