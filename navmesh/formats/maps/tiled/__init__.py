"""Reads maps from the Tiled editor: .tmx and .tmj, with their tilesets and templates.

`level` is the place to start. It gets parsed files from `document`, tiles from `tilesets` and `terrains`, and the
places where Tiled draws things from `grids` and `objects`.
"""
