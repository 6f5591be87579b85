"""Paths: A*, interval search, hub labels and the search over unequal costs."""
