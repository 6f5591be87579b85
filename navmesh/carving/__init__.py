"""Cutting shapes into the mesh's triangles, as holes or as painted areas.

A shape becomes an outline (cuts.py, facets.py, tilting.py), which is placed on a surface as a cut (carving.py,
footprints.py). Each base triangle that it reaches is divided into cells, which list the cuts on them
(subdivision.py). A cell whose cuts have changed is triangulated afresh (carver.py, slopes.py), and its new triangles
replace its old pieces in the mesh (replacing.py).
"""
