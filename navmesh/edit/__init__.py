"""Changes to a mesh at run time: carving, painted areas and links."""
