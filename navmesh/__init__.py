"""Unity-style navigation meshes: bake a level, find paths, change the world and move crowds."""

import lazy_loader

from navmesh import pickling as _pickling

__version__ = "0.2.0"

# The names in __init__.pyi are imported on first use, so that a script pays only for what it uses.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_pickling.allow_old_pickles()
