"""Agents that follow paths and avoid each other."""

from navmesh.crowd.agent import Agent, OffMeshLinkData
from navmesh.crowd.crowd import Crowd
from navmesh.crowd.obstacles import CrowdObstacle

__all__ = ["Agent", "Crowd", "CrowdObstacle", "OffMeshLinkData"]
