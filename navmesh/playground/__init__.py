"""A page in the browser for looking at a navmesh and playing with it. It needs the extra `view`.

`levels`, `sandbox` and `picture` hold what it does and shows. `canvas`, `panel` and `server` put that on a page.
"""

from navmesh.playground.server import Playground

__all__ = ["Playground"]
