"""Lines of sight: across a 2D floor, through a 3D level's triangles, and through the solids of obstacles."""
