"""Plane geometry, tolerances, shapes and coordinate frames."""
