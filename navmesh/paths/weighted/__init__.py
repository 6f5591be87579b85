"""Paths over ground of unequal cost."""
