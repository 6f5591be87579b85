"""Cutting shapes into triangles."""
