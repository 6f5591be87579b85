"""Whether a saved bake still fits its scene.

A bake here is not Unity's to the voxel: a step, a slope or a gap at the very limit may go either way. So the saved
mesh is held between two bakes. It must have no ground that a slightly smaller and nimbler agent lacks, and all the
ground that a slightly larger and clumsier one has.
"""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.baking.voxel.grid import SNAP
from navmesh.baking.voxel.recipe import Recipe
from navmesh.checking.comparing import Ground, Place, Tolerance
from navmesh.checking.findings import SceneFinding, in_words
from navmesh.checking.nearby import Geometry
from navmesh.errors import EmptyMeshError
from navmesh.formats.reading import quoted
from navmesh.formats.unity.asset import setting_values
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource
from navmesh.formats.unity.surfaces import SceneSurface
from navmesh.geometry.poses import Pose
from navmesh.support.words import counted

_SLOPE_MARGIN = 3.0  # degrees
_MAX_PLACES = 10  # that are told one by one
_MAX_PROBES = 12  # in one place, for what stands on it
_SETTINGS = ("agent_radius", "agent_height", "step_height", "max_slope", "voxel_size", "min_region_area")
_LINK_SETTINGS = ("drop_height", "jump_distance")


class _Difference(NamedTuple):
    place: Place
    is_saved: bool  # the ground is the saved bake's, and not the scene's


def check_bake(
    scene: SceneFile, surface: SceneSurface, sources: list[SceneSource], dimensions: int
) -> list[SceneFinding]:
    """`sources` are those that the surface collects."""
    name = surface.name
    if len(scene.surfaces) > 1:
        name += f" ({scene.type_name(surface.agent_type)})"
    if surface.reference is None:
        return [SceneFinding("unbaked", name, "it has no saved bake")]
    if surface.bake is None:
        return [SceneFinding("unknown", name, f"its saved bake cannot be read: {surface.why_no_bake}")]
    recipe = surface.recipe({})
    if changes := list(
        _changed_settings(surface, recipe.settings, any(each.generate_links for each in sources))
    ):
        return [
            SceneFinding("stale", name, f"the settings have changed since the bake: {'; '.join(changes)}")
        ]
    if not sources:
        causes = [*scene.project.unread, "a script may supply it, or flags and layers have changed"]
        return [
            SceneFinding(
                "unknown", name, f"it collects no geometry to compare its saved bake with: {causes[0]}"
            )
        ]
    return _Comparison(scene, surface, recipe, name, dimensions).findings(sources)


def _changed_settings(surface: SceneSurface, present: BakeSettings, has_links: bool) -> Iterator[str]:
    assert surface.bake
    saved = setting_values(surface.bake.stored_settings)
    now = dataclasses.asdict(present) | {"voxel_size": present.effective_voxel_size}
    voxel, names = now["voxel_size"], [*_SETTINGS, *_LINK_SETTINGS * has_links]
    # Unity once stored the agent's size in whole voxels and nothing else. Such a bake may have been saved again since.
    rounded = {
        "agent_radius": math.ceil(present.agent_radius / voxel - SNAP) * voxel,
        "agent_height": math.floor(2 * present.agent_height / voxel + SNAP) * voxel / 2,
        "step_height": math.ceil(2 * present.step_height / voxel - SNAP) * voxel / 2,
    }

    def differs(name: str, values: dict[str, Any]) -> bool:
        return saved.get(name) is not None and not math.isclose(saved[name], values[name], rel_tol=1e-4)

    if any(differs(name, now) for name in rounded) and not any(differs(name, rounded) for name in rounded):
        names = ["voxel_size"]
    elif present.voxel_size is None and differs("agent_radius", now):
        names.remove("voxel_size")  # it only follows the radius
    if saved.get("step_height") == saved.get("agent_height"):
        now["step_height"] = min(present.step_height, present.agent_height)
    return (f"{name} was {saved[name]:g} and is {now[name]:g}" for name in names if differs(name, now))


class _Comparison:
    def __init__(
        self, scene: SceneFile, surface: SceneSurface, recipe: Recipe, name: str, dimensions: int
    ) -> None:
        assert surface.bake
        self._scene, self._surface, self._recipe = scene, surface, recipe
        self._name, self._dimensions = name, dimensions
        self._saved, self._voxel = Ground(surface.bake.data), recipe.settings.effective_voxel_size
        settings = recipe.settings
        rise = max(settings.step_height, settings.agent_height / 4) + self._voxel
        least_area = min(settings.min_region_area, BakeSettings.min_region_area) / 8
        self._tolerance = Tolerance(
            self._voxel, rise, rise + settings.agent_height, max(least_area, (3 * self._voxel) ** 2)
        )

    def findings(self, sources: list[SceneSource]) -> list[SceneFinding]:
        differences = self._differences(sources)
        own = [each for each in sources if each.scene_path == self._surface.component.path]
        # Of scenes that load as one, each may have been baked alone.
        if not differences or (len(own) < len(sources) and not self._differences(own)):
            if moved := self._moved_alone(sources):
                return [moved]
            return [
                SceneFinding("fresh", self._name, "its saved bake fits the scene's geometry and settings")
            ]
        geometry, unread = Geometry(sources), self._scene.project.unread
        if not unread:
            return list(self._told("stale", differences, geometry))
        # What was not read may add ground or cover it. But it cannot make room where something stands.
        blocked = (each for each in differences[: 10 * _MAX_PLACES] if each.is_saved)
        if proven := [each for each in blocked if self._blocker(each.place, geometry)]:
            return list(self._told("stale", proven, geometry))
        cause = f"{unread[0]}{f', and {len(unread) - 1:,} more: see the problems' * (len(unread) > 1)}"
        message = (
            f"its saved bake differs from what could be read of the scene, but not all could be: {cause}"
        )
        return [SceneFinding("unknown", self._name, message), *self._told("unknown", differences, geometry)]

    def _moved_alone(self, sources: Sequence[SceneSource]) -> SceneFinding | None:
        """A surface may be moved along with its geometry. If it was not, its bake fits better where it was made."""
        assert self._surface.bake
        then, now = self._surface.bake.pose, self._surface.pose
        distance = math.dist(then.position, now.position)
        if distance < self._voxel:
            return None
        exact = self._tolerance._replace(voxel=self._voxel / 3)
        misfits = [
            sum(place.area for place in self._saved.places_beyond(self._baked(sources, 0, pose), exact))
            for pose in (now, then)
        ]
        if misfits[0] <= 2 * misfits[1]:
            return None
        message = f"it has been moved {distance:.3g} since the bake, and its geometry has not"
        return SceneFinding(
            "stale", self._name, message, np.array(now.position[: self._dimensions]), _label=self._name
        )

    def _differences(self, sources: Sequence[SceneSource]) -> list[_Difference]:
        """The largest first. The two further bakes are made only if the plain one differs."""
        plain, found = self._baked(sources, 0), []
        if self._saved.places_beyond(plain, self._tolerance):
            places = self._saved.places_beyond(self._baked(sources, -1), self._tolerance)
            found += [_Difference(place, True) for place in places]
        if plain and plain.places_beyond(self._saved, self._tolerance) and (least := self._baked(sources, 1)):
            places = least.places_beyond(self._saved, self._tolerance)
            found += [_Difference(place, False) for place in places if not place.is_repainted]
        return sorted(found, key=lambda each: -each.place.area)

    def _baked(self, sources: Sequence[SceneSource], margin: int, pose: Pose | None = None) -> Ground | None:
        """For an agent that is larger and clumsier by `margin` voxels."""
        settings, voxel = self._recipe.settings, self._voxel
        settings = dataclasses.replace(
            settings,
            voxel_size=voxel,
            agent_radius=max(settings.agent_radius + margin * voxel, 0),
            agent_height=max(settings.agent_height + margin * voxel, voxel / 2),
            step_height=max(settings.step_height - margin * voxel, min(settings.step_height, voxel / 2)),
            max_slope=min(max(settings.max_slope - margin * _SLOPE_MARGIN, 0), 89),
            min_region_area=settings.min_region_area * (1 + margin),
            drop_height=0,
            jump_distance=0,
            height_mesh=False,
        )
        try:
            return Ground(
                dataclasses.replace(self._recipe, settings=settings, pose=pose or self._recipe.pose).bake(
                    sources
                )
            )
        except EmptyMeshError:
            return None

    def _told(self, kind: str, differences: list[_Difference], geometry: Geometry) -> Iterator[SceneFinding]:
        for place, is_saved in differences[:_MAX_PLACES]:
            points, middle = (self._surface.pose.apply(each) for each in (place.points, place.middle))
            blocker = self._blocker(place, geometry) if is_saved else None
            source = blocker or geometry.nearest(middle, self._tolerance.level_rise)
            label = "" if source is None else quoted(source.name)
            if place.is_repainted:
                words = "the saved bake has another area than the scene gives" + f" to {label}" * bool(label)
            elif blocker:
                words = f"the saved bake has ground where {label} now stands"
            elif is_saved:
                words = "the saved bake has ground that the scene no longer gives" + f", by {label}" * bool(
                    label
                )
            else:
                words = "the saved bake lacks ground that the scene now gives" + f", on {label}" * bool(label)
            position, name = middle[: self._dimensions], (source and source.name) or ""
            message = f"at {in_words(position)}, {words} ({place.area:,.1f} square units)"
            yield SceneFinding(
                kind, self._name, message, position, place.area, points, name.rpartition("/")[2]
            )
        if rest := [each.place for each in differences[_MAX_PLACES:]]:
            area, points = sum(place.area for place in rest), np.concatenate([place.points for place in rest])
            position = self._surface.pose.apply(rest[0].middle)[: self._dimensions]
            message = f"it differs in {counted(len(rest), 'more place')} ({area:,.1f} square units)"
            yield SceneFinding(kind, self._name, message, position, area, self._surface.pose.apply(points))

    def _blocker(self, place: Place, geometry: Geometry) -> Source | None:
        """What an agent on that ground would stand inside, or may not walk on."""
        settings, pose = self._recipe.settings, self._surface.pose
        reach = max(settings.agent_radius - 2 * self._voxel, self._voxel / 2)
        low, high = settings.step_height + self._voxel + reach, settings.agent_height - self._voxel - reach
        for point in place.points[:: math.ceil(len(place.points) / _MAX_PROBES)]:
            for height in np.arange(low, high, 2 * reach)[:8]:
                if source := geometry.nearest(pose.apply(point + (0, height, 0)), reach):
                    return source
            if source := geometry.barriers.nearest(pose.apply(point), self._voxel):
                return source
        return None


def check_bakes(
    scene: SceneFile, sources: dict[int, list[SceneSource]], dimensions: int
) -> Iterator[SceneFinding]:
    """`sources` has those of each agent type that is to be checked."""
    for agent_type, collected in sources.items():
        for place, surface in enumerate(scene.surfaces.get(agent_type, ())):
            yield from check_bake(
                scene, surface, [each for each in collected if place in each.surfaces], dimensions
            )
