"""The surfaces that are switched on: their numbers in the layout, their poses, and where they are in the world."""

import numpy as np

from navmesh.geometry.halfedges import NONE
from navmesh.geometry.poses import Pose
from navmesh.mesh.box_tree import BoxIndex, Extent, extent_of
from navmesh.mesh.layout import FIXED, Layout
from navmesh.mesh.ranges import Ranges
from navmesh.support.arrays import Floats


class SurfaceData:
    """A surface that is switched on. Its key is the world's name for it, and its index is the kernels'."""

    __slots__ = ("bounds", "index", "key", "pose")

    def __init__(self, key: int, index: int, pose: Pose) -> None:
        self.key, self.index, self.pose = key, index, pose
        self.bounds: Floats | None = None  # round its tiles, in its own coordinates; None while it has none

    def extent(self, bounds: Floats | None = None, margin: float = 0.0) -> Extent:
        """Returns the box in the world's ground plane under the surface, or under `bounds` in its coordinates."""
        bounds = self.bounds if bounds is None else bounds
        assert bounds is not None
        return extent_of(self.pose.bounds(bounds + np.array([[-margin], [margin]])))


class Surfaces:
    """The surfaces that are switched on, by key and by index. It keeps their part of the layout."""

    def __init__(self, layout: Layout) -> None:
        self.by_key: dict[int, SurfaceData] = {}
        self.by_index: dict[int, SurfaceData] = {}
        self._layout, self._indices, self._boxes = layout, Ranges(1), BoxIndex(layout.surfaces)

    def add(self, key: int, pose: Pose, is_fixed: bool) -> SurfaceData:
        layout, index = self._layout, FIXED if is_fixed else self._indices.take(1)
        if index >= len(layout.poses):
            layout.resize(2 * index, "poses", "seniority")
            layout.resize(2 * index, "only_tile", fill=NONE)
        layout.seniority[index] = 0 if is_fixed else key
        surface = self.by_key[key] = self.by_index[index] = SurfaceData(key, index, pose)
        return surface

    def remove(self, surface: SurfaceData) -> None:
        del self.by_key[surface.key], self.by_index[surface.index]
        if surface.index != FIXED:
            self._indices.give_back(surface.index, 1)
        self._boxes.drop(surface.index)

    def place(self, surface: SurfaceData) -> None:
        """Tells the kernels of a surface's new pose or bounds."""
        self._layout.poses[surface.index] = surface.pose.matrix
        if surface.bounds is None:
            self._boxes.drop(surface.index)
        else:
            self._boxes.put(surface.index, surface.extent())

    def settle(self) -> None:
        """Finishes a change, by noting whether the mesh's coordinates are simply the world's."""
        fixed = self.by_index.get(FIXED)
        self._layout.is_plain = len(self.by_key) == 1 and fixed is not None and fixed.pose.is_identity

    def near(self, extent: Extent) -> list[SurfaceData]:
        """Returns the surfaces with ground that may lie over a box of the world."""
        if self._layout.is_plain:
            return [surface for surface in self.by_key.values() if surface.bounds is not None]
        return [self.by_index[index] for index in self._boxes.near(extent)]
