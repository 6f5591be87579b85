"""The triangle mesh as flat arrays, and what is derived from it."""
