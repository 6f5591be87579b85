"""Reads 2D levels.

A reader returns a `Plan` of polygons or a `Grid` of cells (see `plan`). GeoJSON and Tiled files do not say outright
what can be walked on, so `marks` decides that from their names and properties and the caller's options.
"""
