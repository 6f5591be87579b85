"""Unity-style navigation meshes: bake a level, find paths, change the world and move crowds."""

import lazy_loader

__version__ = "0.1.0"

# The names in __init__.pyi are imported on first use, since numba alone takes most of a second.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
