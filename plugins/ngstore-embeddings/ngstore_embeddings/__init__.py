"""Pretrained sentence encoders for ngstore, and a classifier on their vectors."""
