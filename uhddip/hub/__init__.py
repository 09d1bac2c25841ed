"""Checkpoint names, cards and publishing."""
