# The public names. __init__.py reads this file, and imports each on first use.

from . import levels as levels
from . import study as study
from .api.baking import BakeStages as BakeStages
from .api.baking import CellState as CellState
from .api.baking import bake as bake
from .api.baking import bake_stages as bake_stages
from .api.building import from_grid as from_grid
from .api.building import from_polygons as from_polygons
from .api.field import DistanceField as DistanceField
from .api.files import load as load
from .api.navmesh import NavMesh as NavMesh
from .api.results import Hit as Hit
from .api.results import Path as Path
from .api.results import Paths as Paths
from .api.results import PathStatus as PathStatus
from .api.results import Triangulation as Triangulation
from .api.triangles import from_triangles as from_triangles
from .baking.settings import BakeSettings as BakeSettings
from .baking.source import Source as Source
from .crowd import Agent as Agent
from .crowd import Crowd as Crowd
from .crowd import CrowdObstacle as CrowdObstacle
from .crowd import OffMeshLinkData as OffMeshLinkData
from .errors import EmptyMeshError as EmptyMeshError
from .errors import FileAccessError as FileAccessError
from .errors import FileFormatError as FileFormatError
from .errors import InvalidInputError as InvalidInputError
from .errors import MissingDependencyError as MissingDependencyError
from .errors import NavMeshError as NavMeshError
from .errors import NavMeshWarning as NavMeshWarning
from .errors import RemovedError as RemovedError
from .geometry.areas import ALL_AREAS as ALL_AREAS
from .geometry.areas import JUMP as JUMP
from .geometry.areas import NOT_WALKABLE as NOT_WALKABLE
from .geometry.areas import WALKABLE as WALKABLE
from .geometry.shapes import Box as Box
from .geometry.shapes import Cylinder as Cylinder
from .geometry.shapes import Prism as Prism
from .query.filter import QueryFilter as QueryFilter
from .world.gaps import Gap as Gap
from .world.ground import Surface as Surface
from .world.ground import Tile as Tile
from .world.handles import Link as Link
from .world.handles import Obstacle as Obstacle

__version__: str
