"""For studying path finding: classic searches, simple movers, and experiments on Unity's way of doing it."""

import lazy_loader

# The report and the animations bring in matplotlib and the baker, which a search does not need.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
