"""The costs of reaching every vertex from a few far-flung landmarks, which bound the cost between any two places.

If a is 90 from a landmark and b is 20 from it, a is at least 70 from b. Unlike the straight line, that knows about
walls, roads and links. The costs are measured on the ground without its obstacles, and with every link two-way. Ways
only get dearer from there, so the bounds are true whatever is carved, and however wide the walker is.

A world's store (store.py) has its tables (table.py) measured as searches need them (measuring.py). Each large tile also
has rough landmarks of its own, which only steer the quick search (tile.py).
"""
