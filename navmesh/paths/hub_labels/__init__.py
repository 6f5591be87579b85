"""The hub labels that `prepare()` builds, which answer shortest paths on an unedited mesh with no search.

The corners that see each other form a graph (graph.py). Each corner gets a label of hubs (labelling.py, labels.py), and
a query joins the labels of the corners that its two ends see (lookup.py). preparation.py runs those steps.
"""
