"""A page in the browser for looking at a navmesh and trying things on it. It needs the extra `view`.

A `Sandbox` holds the state: a level, its mesh, and the pins, additions and agents on it. `Tools` turns clicks and
drags into changes of that state. A `Picture` describes it as figures, and `reports` as text. None of those needs a
browser. `Canvas` and `Panel` show the figures and the text through viser, and `Playground` runs it all on one thread.
"""

from navmesh.playground.server import Playground

__all__ = ["Playground"]
