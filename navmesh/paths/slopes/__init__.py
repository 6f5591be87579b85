"""Paths over ground that is not level.

A walk is measured on the true heights (lengths.py). The searches for level ground give a guess, and a lower bound. If
that does not prove the guess (mending.py), a search (search.py) spreads costs over the flat faces of the ground
(faces.py, costs.py, spreading.py), and its way is traced and straightened (tracing.py).
"""
