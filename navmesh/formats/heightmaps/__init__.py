"""Reads files that hold a grid of heights."""
