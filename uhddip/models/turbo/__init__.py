"""Turbo, our own dense network."""
