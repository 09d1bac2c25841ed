"""Photo files to upright pixels plus metadata, and back. Knows nothing of torch."""
