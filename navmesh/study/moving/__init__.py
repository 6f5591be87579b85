"""Movers that steer, plan or do both, on a map that changes.

`world.py` holds the ground and its carts, `movers.py` the five movers, and `walking.py` sends one across.
"""
