"""What a mesh holds, and how it changes.

A `World` (world.py) is a set of plain states (states.py), one for each surface, tile, shape and link. Users hold
handles to them (handles.py, ground.py), whose edits collect in a draft (draft.py). A commit waits until no query runs
(readers.py), and then brings the `LiveWorld` (live.py) in step. That owns the pool of triangles which queries read,
with the surfaces, shapes and links on it (surfaces.py, shapes.py, link_table.py).

pieces.py and placing.py put one mesh into another, and saved.py and restoring.py turn a world into plain data and
back.
"""
