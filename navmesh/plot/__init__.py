"""Draws meshes, crowds and the stages of a bake with matplotlib. The functions take plain arrays."""
