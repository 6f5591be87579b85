"""Reads 3D models.

Each format's reader returns a list of `Part`s (see `parts`). `level` picks the reader, applies the caller's options,
and makes the `Source`s that a bake takes.
"""
