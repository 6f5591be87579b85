"""The changing state behind a NavMesh.

Edits collect in a draft, which is committed while no query runs. So a query sees the state before a commit or after
it. A commit that fails or is interrupted is undone: the plain states are put back, and the pool is built again from
them.
"""

import itertools
import os
import threading
import weakref
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import ContextDecorator
from dataclasses import replace
from typing import Any, NamedTuple

from navmesh.errors import InvalidInputError, NavMeshError
from navmesh.geometry.areas import ALL_AREAS, AREA_COUNT, AreaNames
from navmesh.geometry.halfedges import NONE
from navmesh.mesh.navmesh_data import NavMeshData
from navmesh.pickling import Pickled
from navmesh.query.filters import Filter, QueryFilter, make_filter
from navmesh.query.workspace import Workspace
from navmesh.support.interrupts import WatchedExit
from navmesh.support.locks import Held
from navmesh.world.draft import Draft
from navmesh.world.live import Changes, LiveWorld
from navmesh.world.readers import Workspaces
from navmesh.world.snapshot import Snapshot
from navmesh.world.states import Change, LinkState, ShapeState, State, SurfaceState, TileState, WorldSettings

_FILTERS_KEPT = 256
_CHANGES_KEPT = 1024
_KINDS = SurfaceState, TileState, ShapeState, LinkState  # in the order of `Changes`
_stamps = itertools.count(1)


class _Undo(NamedTuple):
    settings: WorldSettings
    states: dict[int, State | None]
    handles: dict[int, Any]
    area_names: dict[int, str]  # those that the commit adds


class World(Pickled):
    """The committed state of a mesh. Each surface, tile, shape and link has a key, a state and a handle.

    A key is never used again.
    """

    undo: _Undo | None  # set while the pool is not to be trusted
    snapshot: Snapshot
    draft: Draft | None = None  # of the `editing` block that is open, on any thread
    _known_links: dict[int, Any]

    def __init__(self, data: NavMeshData) -> None:
        """Makes a world without ground, for the agent and the axes of `data`. Its first commit must start afresh."""
        self.frame, self.agent, self.settings = data.frame, data.agent, WorldSettings.of(data)
        self.area_names = AreaNames(data.area_names)
        self.is_mirrored = False  # to be drawn with y running down in 2D, or left-handed in 3D
        self.states: dict[int, Any] = {}  # each a State
        self.surfaces: dict[int, Any] = {}
        self.tiles: dict[int, Any] = {}
        self.shapes: dict[int, Any] = {}
        self.links: dict[int, Any] = {}
        self.first_tile = 0  # its key; it may be gone
        self.keys_used = 0
        self._begin()

    # Reading

    @property
    def data(self) -> NavMeshData:
        return self.settings.data

    @property
    def costs(self) -> Any:
        return self.settings.costs

    @property
    def version(self) -> int:
        return self.settings.version

    @property
    def fixed_surface(self) -> int:
        """The key of the surface that holds the fixed tiles, as this thread sees it. It may be gone."""
        return (self.draft.settings if self.draft and self.is_editing else self.settings).fixed_surface

    @property
    def is_editing(self) -> bool:
        """Whether this thread has edits that are not yet committed."""
        return (draft := self.draft) is not None and draft.editor == threading.get_ident()

    def reading(self) -> "Reading":
        """Holds the state still for a `with` block, and lends this thread's working memory. Make no edit meanwhile."""
        return Reading(self)

    def begin_reading(self, workspace: Workspace, held: Held) -> None:
        """Locks this thread's workspace until `held` is released, and makes it and the world ready for queries."""
        held.take([workspace.lock])
        if self.undo:
            self.recover()
        workspace.fit(self.mesh)

    def filter_for(self, query_filter: QueryFilter | None) -> Filter:
        """Returns a filter in the form that kernels read. It holds until the next edit."""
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
        """Returns what `prepare()` made, or None if shapes have changed the ground that it was made for."""
        prepared = self.settings.prepared
        return None if prepared is None or self.live.shapes.carving.cuts else prepared.for_pool(self.live)

    def changes_since(self, stamp: int) -> list[Change] | None:
        """Returns the commits since `mesh.version` was `stamp`, oldest first, or None if anything may have changed."""
        if stamp == self.mesh.version:
            return []
        changes = list(itertools.takewhile(lambda change: change.stamp >= stamp, reversed(self._history)))
        return changes[::-1] if changes and changes[-1].stamp == stamp else None

    def state_of(self, key: int) -> Any:
        """Returns a state as this thread has last asked for it, committed or not, or None if it is removed."""
        draft = self.draft
        if draft and draft.editor == threading.get_ident() and key in draft.states:
            return draft.states[key]
        return self.states.get(key)

    # Changing

    def editing(self) -> "Block":
        """Returns a `with` block whose edits are committed as one."""
        return Block(self)

    def new_draft(self) -> Draft:
        if self.undo:
            self.recover()
        return Draft(self.settings)

    def new_key(self) -> int:
        self.keys_used += 1
        return self.keys_used

    def put(self, changes: Mapping[Any, State | None]) -> None:
        """Gives handles new states. None removes one, with all that belongs to it."""
        with self.edit_lock:
            draft = self.draft
            if draft is None:  # as `editing` would, at a fraction of its cost
                draft = self.new_draft()
                for handle, state in changes.items():
                    draft.put(handle, state, self.states)
                self.commit(draft)
            elif len(changes) == 1 and (state := changes[handle := next(iter(changes))]):
                draft.put(handle, state, self.states)
            else:
                with self.editing():
                    for handle, state in changes.items():
                        draft.put(handle, state, self.states)

    def set_costs(self, costs: Mapping[int, float]) -> None:
        """Sets the costs of some areas, by index."""
        with self.editing() as draft:
            changed = draft.settings.costs.copy()
            changed[list(costs)] = list(costs.values())
            draft.settings = draft.settings._replace(costs=changed)

    def check_ground(self, state: LinkState) -> None:
        """Raises unless both ends of a link find ground. One that rides may have to wait for it at one end."""
        ends, reach = self.live.links.find_ends(state, self.snap_distance), self.snap_distance
        loose = [place for place, end in enumerate(ends) if end.triangle == NONE]
        surface = self.states.get(state.surface or 0)
        if loose and not (isinstance(surface, SurfaceState) and (len(loose) == 1 or not surface.active)):
            point: Any = state.spec[loose[0]]
            point = surface.pose.point(point) if isinstance(surface, SurfaceState) else point
            given = tuple(self.frame.outward_point(complex(*point[:2]), point[2]).tolist())
            raise InvalidInputError(
                f"the link's {('start', 'end')[loose[0]]}, {given}, finds no mesh within {reach:g}"
            )

    def recover(self) -> None:
        """Undos a commit that did not finish. Any thread may, since no query runs until one has."""
        with self._recovery_lock:
            if undo := self.undo:
                self._write(undo.settings, undo.states, undo.handles)
                for area in undo.area_names:
                    self.area_names.pop(area, None)
                self._start_afresh(LiveWorld(self.settings, self.by_kind(self.states, {})))
                self.undo = None

    def commit(self, draft: Draft) -> None:
        """Makes a draft's edits the world's state. The caller holds the edit lock."""
        if not draft.states and draft.settings is self.settings:
            return
        settings = WorldSettings(*draft.settings[:-1], version=self.settings.version + draft.is_edit)
        changes, live = self.by_kind(draft.states, self.states), None
        if changes.tiles:
            settings = settings._replace(prepared=None)
        if draft.states.get(self.first_tile, True) is None:  # let its level go
            settings = settings._replace(data=replace(settings.data, recipe=None))
        if draft.starts_afresh:
            states = {key: state for key, state in (self.states | draft.states).items() if state}
            live = LiveWorld(settings, self.by_kind(states, {}))
        self.workspaces.alone(self._change, draft, settings, changes, live)

    def _change(
        self, draft: Draft, settings: WorldSettings, changes: Changes, live: LiveWorld | None
    ) -> None:
        """Puts `live` in place if it is given, and otherwise makes the changes."""
        before, names = self.settings, draft.area_names and self._new_names(draft.area_names)
        try:
            self.undo = _Undo(
                before, {key: self.states.get(key) for key in draft.states}, draft.handles, names
            )
            self._write(settings, draft.states, draft.handles)
            if live:
                self._start_afresh(live)
            else:
                log = Change(stamp=self.mesh.version, keys=tuple(draft.states))
                log.has_new_costs = settings.costs is not before.costs
                self.live.apply(changes, settings, log)
                self._history.append(log)
                self._publish(bool(changes.surfaces), log.has_new_costs or bool(changes.tiles))
            for key in draft.grounded:
                if isinstance(state := self.states.get(key), LinkState):
                    self.check_ground(state)
            for area, name in names.items():
                self.area_names[area] = name
            self.undo = None
        except BaseException:
            self.recover()
            raise

    def _new_names(self, offered: Mapping[int, str]) -> dict[int, str]:
        names = dict(self.area_names)
        for area, name in offered.items():
            if name not in names.values():
                names.setdefault(area, name)
        return {area: name for area, name in names.items() if area not in self.area_names}

    def by_kind(self, states: Mapping[int, State | None], before: Mapping[int, State]) -> Changes:
        """Sorts new states by kind, given those `before`.

        A surface that is switched on or off takes its tiles along.
        """
        changes = Changes({}, {}, {}, {})
        for key in sorted(states):
            if state := states[key] or before.get(key):
                changes[_KINDS.index(type(state))][key] = states[key]  # type: ignore[assignment]
        for key, surface in changes.surfaces.items():
            old: Any = before.get(key)
            if surface and old and old.active != surface.active:
                for handle in self.surfaces[key]._belongings:
                    if isinstance(state := before.get(handle._key), TileState):
                        changes.tiles.setdefault(handle._key, state)
        for key, tile in changes.tiles.items():
            home: Any = tile and (states.get(tile.surface) or before[tile.surface])
            changes.tiles[key] = tile if home and home.active else None
        return changes

    def _write(
        self, settings: WorldSettings, states: Mapping[int, State | None], handles: Mapping[int, Any]
    ) -> None:
        """Makes some states the committed ones. Doing it twice does no harm."""
        self.settings = settings
        for key, state in states.items():
            table = self._tables[type(handles[key]._last)]
            if state:
                self.states[key], table[key] = state, handles[key]
                if table is self.links:
                    self._known_links[key] = handles[key]
            else:
                self.states.pop(key, None)
                table.pop(key, None)

    def _start_afresh(self, live: LiveWorld) -> None:
        self.live = live
        self._history.clear()
        self._publish(True, True)

    def _publish(self, has_new_poses: bool, has_new_filters: bool) -> None:
        """Gives the mesh a new version and snapshot, and drops the caches that no longer hold."""
        pool, prepared = self.live.pool, self.settings.prepared
        self.mesh, self.base, self.snap_distance = pool.mesh, pool.base, self.settings.snap_distance
        self.mesh.version = next(_stamps)
        # Old paths look their links up here, so removed ones stay until they outnumber the rest.
        if len(self._known_links) > 2 * len(self.links) + 16:
            self._known_links = dict(self.links)
        poses = None
        if not pool.layout.is_plain:
            poses = pool.layout.poses.copy() if has_new_poses else self.snapshot.poses
        self.snapshot = Snapshot(
            self.frame, self.live.numbering, poses, self._known_links, prepared and prepared.mesh
        )
        present = pool.slots.area_size.astype(bool).tobytes()
        if has_new_filters or present != self._present_areas:
            self._filters: dict[QueryFilter | None, Filter] = {}
            self._present_areas: bytes = present
        self.derived: dict[Any, Any] = {}  # caches that hold until the next commit

    def _make_filter(self, query_filter: QueryFilter | None) -> Filter:
        present = self.live.pool.slots.area_size[:AREA_COUNT] > 0
        if query_filter is None:
            return make_filter(self.costs, present, ALL_AREAS)
        if not isinstance(query_filter, QueryFilter):
            raise InvalidInputError(
                f"filter must be a QueryFilter or None, not {type(query_filter).__name__}"
            )
        costs = self.costs.copy()
        for area, cost in (query_filter.area_costs or {}).items():
            costs[self.area_names.index_of(area)] = cost
        beyond = (query_filter.clearance or 0.0) - self.agent.radius
        clearance = beyond if beyond > self.settings.tolerances.merge else 0.0
        return make_filter(costs, present, query_filter.area_mask, clearance, query_filter.climb_cost)

    def _begin(self) -> None:
        self.workspaces = Workspaces()
        self.undo = None
        self._history: deque[Change] = deque(maxlen=_CHANGES_KEPT)
        self._known_links = dict(self.links)
        self._tables = dict(zip(_KINDS, (self.surfaces, self.tiles, self.shapes, self.links), strict=True))
        self._renew_locks()
        _WORLDS.add(self)

    def _renew_locks(self) -> None:
        self._recovery_lock = threading.RLock()
        if not self.is_editing:
            self.edit_lock, self.draft = threading.RLock(), None


class Reading:
    """A `with` block in which a world stands still. However it ends, the lock is free and the workspace sound."""

    def __init__(self, world: World) -> None:
        self._world, self._workspace, self._held = world, world.workspaces.mine(), Held()
        self._has_ended_well = False
        self.watch: Any = None

    def __enter__(self) -> Workspace:
        self._world.begin_reading(self._workspace, self._held)
        return self._workspace

    __exit__: Any = WatchedExit()

    def finish(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            self._has_ended_well = kind is None or issubclass(kind, NavMeshError)
        finally:
            self.close()

    def close(self, _: object = None) -> None:
        self._workspace.was_interrupted |= not self._has_ended_well
        self._held.release()
        self.watch = None


class Block:
    """A `with` block of edits. The outermost commits them if it ends well, and any that fails drops its own."""

    def __init__(self, world: World) -> None:
        self._world, self._held = world, Held()
        self._own: Draft | None = None
        self._go_back: Callable[[], None] | None = None
        self.watch: Any = None

    def __enter__(self) -> Draft:
        world = self._world
        self._held = Held()
        self._held.take([world.edit_lock])
        if world.draft:
            self._go_back = world.draft.bookmark()
            return world.draft
        world.draft = self._own = world.new_draft()
        return world.draft

    __exit__: Any = WatchedExit()

    def finish(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._go_back = None
                if self._own:
                    self._world.commit(self._own)
        finally:
            self.close()

    def close(self, _: object = None) -> None:
        """Drops what the block has not committed, and frees the lock. Doing it twice does no harm."""
        if self._go_back:
            self._go_back()
        if self._own and self._world.draft is self._own:
            self._world.draft = None
        self._go_back = self._own = None
        self._held.release()
        self.watch = None


class UsersBlock(Block, ContextDecorator):
    """The block of `NavMesh.editing`, which hides its draft. As a decorator, it opens a new block for each call."""

    def __enter__(self) -> None:  # type: ignore[override]
        super().__enter__()

    def _recreate_cm(self) -> "UsersBlock":
        return UsersBlock(self._world)


_WORLDS: "weakref.WeakSet[World]" = weakref.WeakSet()


def _forget_other_threads() -> None:
    # A forked child has none of the threads that may have been editing. Its first query undoes a half commit.
    for world in _WORLDS:
        world._renew_locks()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_other_threads)
