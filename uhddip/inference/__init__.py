"""From pixels to restored pixels, on any device and at any size."""
