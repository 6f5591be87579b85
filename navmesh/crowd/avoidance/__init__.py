"""Keeping agents apart: neighbours, the choice of a velocity, and contacts."""
