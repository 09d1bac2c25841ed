"""The networks. Each folder is flat and self-contained, so that it can be published as remote code."""
