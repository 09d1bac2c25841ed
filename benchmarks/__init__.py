"""Commands that measure the product, and write its results page, cards and pictures."""
