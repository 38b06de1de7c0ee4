"""Answering from a store that may change between two calls."""
