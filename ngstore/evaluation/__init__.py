"""Measuring models: on a file, by folds, over a grid, and against one another."""
