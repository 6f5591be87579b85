"""Agents that follow paths and avoid each other."""

from navmesh.crowd.files import load_crowd
from navmesh.crowd.handles.agent import Agent, CrowdEvent, OffMeshLinkData
from navmesh.crowd.handles.crowd import Crowd
from navmesh.crowd.handles.obstacles import CrowdObstacle
from navmesh.crowd.handles.recording import Recording

__all__ = ["Agent", "Crowd", "CrowdEvent", "CrowdObstacle", "OffMeshLinkData", "Recording", "load_crowd"]
