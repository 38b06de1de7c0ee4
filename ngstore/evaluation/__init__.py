"""Evaluation of models: on a test file, by cross-validation, over a grid, and against one another."""
