"""Keeps agents apart.

neighbours.py finds who is near, orca.py chooses a velocity, and contacts.py limits the move. Both of those solve for
the limits of halfplanes.py. precedence.py says who gives way, deadlocks.py clears jams, and bodies.py measures the
obstacles that cut no hole.
"""
