"""Measures from the literature, for ngstore's `profile` classifier."""
