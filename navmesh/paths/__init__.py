"""Path queries. find.py shows a whole query, and is the place to start.

methods.py chooses its solver. Its ends are put on the mesh (ends.py), a search finds a corridor, and that is
straightened (funnel.py, refraction.py) and written to the batch (batch.py). The quick searches are astar.py and
overlay.py, and the exact ones are polyanya.py and wavefronts.py, which heuristic.py steers. slopes/ and clearance/
extend them to hills and to wide bodies.
"""
