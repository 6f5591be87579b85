"""A corridor is the triangles that an agent has still to pass.

entries.py holds them and moves the agent through them. adoption.py makes a corridor from a path, and report.py a path
from a corridor. goals.py and dragging.py move its end. After an edit, edits.py finds who is affected, relocation.py
puts them back on the mesh, and bridging.py joins their corridors up. slopes.py measures along the ground.
"""
