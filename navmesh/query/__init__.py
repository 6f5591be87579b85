"""Searches and other questions asked of a mesh."""
