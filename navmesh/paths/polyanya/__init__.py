"""Interval search, which finds the exact shortest path."""
