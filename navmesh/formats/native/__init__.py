"""Reads and writes the .navmesh format, which docs/navmesh-format.md describes.

`container` handles the bytes: a JSON header and named arrays. `content` converts a whole mesh to and from those, with
`layout` for its tiles and surfaces. Reading checks every value, and `validation` checks the arrays.
"""
