"""The .navmesh format."""
