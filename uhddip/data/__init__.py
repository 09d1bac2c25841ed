"""Degradations, pairs, shards and the streams that feed training."""
