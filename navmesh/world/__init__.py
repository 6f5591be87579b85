"""The changing state behind a NavMesh: surfaces, links, and the commits that change them."""
