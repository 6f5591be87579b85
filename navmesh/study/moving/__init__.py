"""Movers that steer, plan or do both, on a map that changes."""
