"""Searches on grids and on a mesh's triangle graph."""
