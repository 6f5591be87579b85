"""The changing state behind a NavMesh.

An edit is worked out aside, while queries go on, and then committed while none runs. So a query sees the state
before an edit or after it, and an edit that fails changes nothing.
"""

import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from navmesh.carving.cuts import Placement, outline_of, place_cut
from navmesh.errors import InvalidInputError, RemovedError
from navmesh.geometry.areas import ALL_AREAS, DEFAULT_AREA_COSTS, AreaNames
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.build import build_mesh
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.mesh.pool import Mesh
from navmesh.mesh.tile_data import LinkSpec
from navmesh.mesh.views import Numbering
from navmesh.query.filter import Filter, QueryFilter, make_filter
from navmesh.query.workspace import Workspace
from navmesh.search.landmarks import add_landmarks
from navmesh.world.handles import Link, Obstacle
from navmesh.world.links import snap_end
from navmesh.world.readers import Workspaces
from navmesh.world.snapshot import Snapshot
from navmesh.world.surface_data import Commit, SurfaceData

_FILTERS_KEPT = 256


class World:
    def __init__(self, data: NavMeshData, ground: Mesh | None = None) -> None:
        self.frame = data.frame
        self.terrain = SurfaceData(data, ground or _ground_of(data))
        self.costs = np.array(DEFAULT_AREA_COSTS)
        self.area_names = AreaNames(data.area_names)
        self.shapes: dict[int, Obstacle] = {}
        self.links: dict[int, Link] = {}  # replaced, never changed: paths keep the old one
        self.prepared: Any = None  # for `terrain.base`
        self.version = 0
        self._keys_used = 0
        self._begin()
        self.add_links([(link, True) for link in data.links], keep_loose=False)

    @contextmanager
    def reading(self) -> Iterator[Workspace]:
        """Hold the state still, and lend this thread's working memory. Make no edit meanwhile."""
        workspace = self.workspaces.mine()
        with workspace.lock:
            workspace.fit(self.mesh)
            yield workspace

    def filter_for(self, query_filter: QueryFilter | None) -> Filter:
        """What kernels need to know of a filter. It holds until the next edit."""
        try:
            return self._filters[query_filter]
        except (KeyError, TypeError):
            filter = self._make_filter(query_filter)
        if query_filter and any(isinstance(area, str) for area in query_filter.area_costs or ()):
            return filter  # names may be given to other areas at any time
        if len(self._filters) > _FILTERS_KEPT:
            self._filters.clear()
        self._filters[query_filter] = filter
        return filter

    def usable_preparation(self) -> Any:
        """What `prepare()` made, unless shapes have changed the ground that it was made for."""
        return None if self.terrain.cuts else self.prepared

    def set_costs(self, costs: Mapping[int, float]) -> None:
        with self.edit_lock, self._changing():
            self.costs[list(costs)] = list(costs.values())

    def add_shapes(self, placements: list[Placement]) -> list[Obstacle]:
        with self.edit_lock:
            terrain = self.terrain
            added = [
                Obstacle(
                    self,
                    self._new_key(),
                    place,
                    outline_of(place.volume, place.area, terrain.agent, terrain.merge),
                )
                for place in placements
            ]
            commit = _plan_shapes(terrain, {shape: shape._placement for shape in added})
            with self._changing():
                commit()
                self.shapes.update({shape._key: shape for shape in added})
            return added

    def move_shapes(self, changes: Mapping[Obstacle, Placement | None]) -> None:
        """Move shapes, or (None) remove them, in one edit."""
        with self.edit_lock:
            if any(place and shape._key not in self.shapes for shape, place in changes.items()):
                raise RemovedError("this obstacle was removed from its mesh; add a new one")
            changes = {shape: place for shape, place in changes.items() if shape._key in self.shapes}
            if not changes:
                return
            commit = _plan_shapes(self.terrain, changes)
            with self._changing():
                commit()
                for shape, place in changes.items():
                    if place:
                        shape._placement = place
                    else:
                        del self.shapes[shape._key]

    def add_link(self, spec: LinkSpec) -> Link:
        with self.edit_lock:
            reach = self.terrain.snap_distance
            for name, point in (("start", spec.start), ("end", spec.end)):
                if snap_end(self.terrain.base, point, reach)[0] == NONE:
                    given = tuple(self.frame.outward(np.array(point)).tolist())
                    raise InvalidInputError(f"the link's {name}, {given}, finds no mesh within {reach:g}")
            return self.add_links([(spec, True)], keep_loose=True)[0]

    def add_links(self, specs: list[tuple[LinkSpec, bool]], keep_loose: bool) -> list[Link]:
        """Add links, each active or not. One whose end finds no mesh is kept only with `keep_loose`."""
        with self.edit_lock:
            links = [Link(self, self.frame, self._new_key(), spec, active) for spec, active in specs]
            if links:
                commit = _plan_links(self.terrain, links)
                with self._changing():
                    commit()
                    links = [link for link in links if keep_loose or link._key in self.terrain.anchors]
                    self._list_links([*self.links.values(), *links])
            return links

    def switch_link(self, link: Link, active: bool) -> None:
        with self.edit_lock:
            if active != link._active and link._key in self.links:
                commit = self.terrain.plan_links({link._key: link._spec if active else None})
                with self._changing():
                    commit()
                    link._active = active

    def remove_link(self, link: Link) -> None:
        with self.edit_lock:
            commit = self.terrain.plan_links({link._key: None})
            with self._changing():
                commit()
                self.terrain.anchors.pop(link._key, None)
                self._list_links([other for other in self.links.values() if other is not link])

    def replace_surface(self, data: NavMeshData) -> None:
        """Move all shapes and manual links to a new surface, whose generated links replace the old."""
        with self.edit_lock:
            terrain = SurfaceData(data, _ground_of(data))
            manual = [link for link in self.links.values() if link.kind == "manual"]
            # A generated link that the new bake makes again keeps its handle, and stays off if it was off.
            known = {link._spec: link for link in self.links.values()}
            generated = [
                known.pop(spec) if spec in known else Link(self, self.frame, self._new_key(), spec, True)
                for spec in data.links
            ]
            if self.shapes:
                _plan_shapes(terrain, {shape: shape._placement for shape in self.shapes.values()})()
            if generated or manual:
                _plan_links(terrain, generated + manual)()
            with self._changing():
                self.terrain, self.prepared = terrain, None
                self._list_links([link for link in generated if link._key in terrain.anchors] + manual)

    def _list_links(self, links: list[Link]) -> None:
        old, self.links = self.links, {link._key: link for link in sorted(links, key=lambda link: link._key)}
        for key in old.keys() - self.links.keys():
            old[key]._world, old[key]._active = None, False
        for key, link in self.links.items():
            link._anchors = self.terrain.anchors.get(key)

    def _make_filter(self, query_filter: QueryFilter | None) -> Filter:
        if query_filter is None:
            return make_filter(self.costs, self.terrain.present_areas, ALL_AREAS)
        if not isinstance(query_filter, QueryFilter):
            raise InvalidInputError(
                f"filter must be a QueryFilter or None, not {type(query_filter).__name__}"
            )
        costs = self.costs.copy()
        for area, cost in (query_filter.area_costs or {}).items():
            costs[self.area_names.index_of(area)] = cost
        clearance = (query_filter.radius or 0.0) - self.terrain.agent.radius
        clearance = clearance if clearance > self.terrain.merge else 0.0
        return make_filter(costs, self.terrain.present_areas, query_filter.area_mask, clearance)

    def _new_key(self) -> int:
        self._keys_used += 1
        return self._keys_used

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self.workspaces.exclusive():
            yield
            self.version += 1
            self._publish()

    def _begin(self) -> None:
        self.workspaces = Workspaces()
        self.edit_lock = threading.RLock()
        self._publish()

    def _publish(self) -> None:
        self.mesh = self.terrain.mesh
        self.mesh.version = self.version
        if self.mesh is not self.terrain.base:
            self.mesh.base = self.terrain.base
        self.snapshot = Snapshot(self.frame, self.terrain.base, Numbering(self.mesh), self.links)
        self._filters: dict[QueryFilter | None, Filter] = {}

    def __getstate__(self) -> dict[str, Any]:
        derived = ("workspaces", "edit_lock", "mesh", "snapshot", "_filters")
        with self.edit_lock:
            state = {name: value for name, value in vars(self).items() if name not in derived}
            return {
                **state,
                "terrain": self.terrain.copy(),
                "costs": self.costs.copy(),
                "shapes": dict(self.shapes),
            }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._begin()


def _ground_of(data: NavMeshData) -> Mesh:
    ground = build_mesh(data)
    add_landmarks(ground)
    return ground


def _plan_shapes(terrain: SurfaceData, changes: Mapping[Obstacle, Placement | None]) -> Commit:
    return terrain.plan_cuts(
        {
            shape._key: place_cut(terrain.base, place, shape._outline, terrain.agent, terrain.merge)
            if place and place.active
            else None
            for shape, place in changes.items()
        }
    )


def _plan_links(terrain: SurfaceData, links: list[Link]) -> Commit:
    """Anchor all the links, and leave on those that are active."""
    switch_on = terrain.plan_links({link._key: link._spec for link in links})
    inactive = dict.fromkeys(link._key for link in links if not link._active)

    def commit() -> None:
        switch_on()
        if inactive:
            terrain.plan_links(inactive)()

    return commit
