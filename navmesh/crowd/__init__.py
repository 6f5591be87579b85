"""Agents that follow paths and avoid each other.

`handles/` has what users hold, and `simulation.py` runs their commands and steps on the `AgentTable` of table.py. An
agent is a record (records.py). In a step (stepping.py) it reads its corridor of triangles (`corridor/`), heads for
the next corner (`steering/`), and keeps clear of others (`avoidance/`). Between those kernels, Python makes the
searches (planning.py, chasing.py, detours.py, congestion.py) and follows the edits of the mesh (mesh_edits.py).
"""

from navmesh.crowd.handles.agent import Agent, CrowdEvent, OffMeshLinkData
from navmesh.crowd.handles.crowd import Crowd, load_crowd
from navmesh.crowd.handles.obstacles import CrowdObstacle
from navmesh.crowd.handles.recording import Recording

__all__ = ["Agent", "Crowd", "CrowdEvent", "CrowdObstacle", "OffMeshLinkData", "Recording", "load_crowd"]
