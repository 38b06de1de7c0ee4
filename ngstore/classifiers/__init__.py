"""The built-in classifiers: counts in, scores out."""
