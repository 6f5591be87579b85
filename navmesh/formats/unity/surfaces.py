"""What a scene bakes: its NavMeshSurface components, and the whole-scene bake of the old Navigation window."""

import dataclasses
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.voxel.recipe import Recipe
from navmesh.formats.reading import expecting, quoted
from navmesh.formats.unity.asset import Bake, decoded, read_bakes, setting_values
from navmesh.formats.unity.components import area_in
from navmesh.formats.unity.hierarchy import Hierarchy, Node
from navmesh.formats.unity.objects import MISSING, UnityObject, integers
from navmesh.formats.unity.project import missing_guid
from navmesh.formats.unity.records import Kind
from navmesh.formats.unity.solids import Solid
from navmesh.formats.unity.tiles import UNITY_FRAME
from navmesh.geometry.bounds import as_bounds
from navmesh.geometry.poses import IDENTITY, Pose
from navmesh.geometry.shapes import Volume, as_volume

ALL, IN_VOLUME, CHILDREN, MARKED = range(4)  # what a surface collects


class SceneSurface:
    """`node` is None for the whole-scene bake, whose `component` is the scene's settings."""

    def __init__(self, scene: Hierarchy, component: UnityObject, node: Node | None) -> None:
        self.scene, self.component, self.node = scene, component, node
        self.name = node.name if node else scene.file.path.stem
        self.agent_type = component.integer("m_AgentTypeID")
        self.pose = node.pose if node else IDENTITY
        self.collects = component.integer("m_CollectObjects")
        self.reference = component.get("m_NavMeshData") or component.get("m_BakedNavMeshData")
        self._layers = component.integer("m_LayerMask", -1)

    @cached_property
    def bake(self) -> Bake | None:
        """What Unity baked, unless there is none."""
        project, reference = self.scene.project, self.reference
        if reference is None:
            return None
        lacks = f"the baked data of {quoted(self.name)} is left out"
        if isinstance(reference, UnityObject):  # a script baked it, and it was saved inside the scene
            path, identity = reference.path, reference.identity
        elif reference is not MISSING and (found := project.path_of(reference.guid)):
            path, identity = found, reference.identity
        else:
            cause = "it is not in the scene" if reference is MISSING else missing_guid(reference.guid)
            project.note(f"{lacks}: {cause}")
            return None
        asset = read_bakes(path).get(identity)
        if asset is None:
            project.note(f"{lacks}: {path} has no polygons for it")
        return asset and decoded(asset, path, project.note)

    def recipe(self, overrides: Mapping[str, Any]) -> Recipe:
        """How Unity bakes it. The overrides are fields of BakeSettings."""
        with expecting(self.component.path, "bake settings"):
            settings, bounds = BakeSettings(**self._setting_values()), None
            if self.collects == IN_VOLUME:
                center = self.component.vector("m_Center", (0, 2, 0))
                half = np.maximum(np.abs(self.component.vector("m_Size", (10, 10, 10))), 1e-4) / 2
                bounds = as_bounds((center - half, center + half), UNITY_FRAME)
        settings = dataclasses.replace(settings, **overrides)
        return Recipe(settings, tuple(self._volumes()), bounds=bounds, pose=self.pose)

    def reaches(self, node: Node) -> bool:
        """Whether an object is on one of its layers and, if it collects only its children, one of those."""
        is_on_layer = self._layers >> (node.game_object.integer("m_Layer") & 31) & 1
        return bool(is_on_layer) and (
            self.collects != CHILDREN or any(each is self.node for each in node.lineage())
        )

    def affecting(self, kind: Kind) -> Iterator[tuple[UnityObject, Node]]:
        """The modifiers or the volumes that count for it. None count for the whole-scene bake."""
        for component, node in self.scene.live(kind) if self.node else ():
            with expecting(component.path, "Unity data"):
                types = component.get("m_AffectedAgents")
                types = [-1] if types is None else integers(types).tolist()
            if (types[:1] == [-1] or self.agent_type in types) and self.reaches(node):
                yield component, node

    def _volumes(self) -> Iterator[tuple[Volume, int]]:
        for volume, node in self.affecting(Kind.VOLUME):
            center = node.point(volume.vector("m_Center", (0, 1, 0)))
            pose = self.pose.inverse() @ Pose(tuple(center.tolist()), node.pose.rotation)
            solid = Solid(pose, np.abs(volume.vector("m_Size", (4, 3, 4))) * node.scale / 2)
            yield as_volume(solid.upright(), UNITY_FRAME), area_in(volume, "m_Area")

    def _setting_values(self) -> dict[str, Any]:
        """Those that were really used, if it was baked; otherwise those that Unity would use now."""
        component = self.component
        if self.node is None:
            stored = dict(component.get("m_BuildSettings") or {})
        else:
            stored = {
                **self.scene.project.settings.build_settings.get(self.agent_type, {}),
                "manualCellSize": component.integer("m_OverrideVoxelSize"),
                "cellSize": component.number("m_VoxelSize"),
                "tileSize": component.integer("m_TileSize", 256)
                if component.flag("m_OverrideTileSize")
                else 256,
                "minRegionArea": component.number("m_MinRegionArea", 2),
                "accuratePlacement": 0,
                "buildHeightMesh": component.integer("m_BuildHeightMesh"),
            }
        used = self.bake.stored_settings if self.bake else stored
        values = setting_values(stored) | setting_values(used)
        if not float(used.get("manualCellSize", stored.get("manualCellSize", 0))):
            values["voxel_size"] = None  # so that it follows another radius
        return values


def read_surfaces(scene: Hierarchy) -> list[SceneSurface]:
    """The whole-scene bake comes first. It counts if it was baked, or if the scene has no other surface."""
    surfaces = [SceneSurface(scene, component, node) for component, node in scene.live(Kind.SURFACE)]
    whole = [
        SceneSurface(scene, settings, None) for settings in scene.file.objects_of(Kind.SCENE_SETTINGS)[:1]
    ]
    return [each for each in whole if each.reference is not None or not surfaces] + surfaces
