"""Checks whether a saved bake still fits its scene.

A bake here is not Unity's to the voxel: a step, a slope or a gap at the very limit may go either way. So the saved
mesh is compared with two bakes. It must have no ground that a slightly smaller and nimbler agent lacks, and all the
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
from navmesh.checking.comparing import ComparedMesh, Region, Tolerance
from navmesh.checking.findings import SceneFinding, in_words
from navmesh.checking.nearby import SceneGeometry
from navmesh.errors import EmptyMeshError
from navmesh.formats.reading import quoted
from navmesh.formats.unity.asset import setting_values
from navmesh.formats.unity.scene import SceneFile
from navmesh.formats.unity.sources import SceneSource
from navmesh.formats.unity.surfaces import SceneSurface
from navmesh.geometry.poses import Pose
from navmesh.support.words import counted

_SLOPE_MARGIN = 3.0  # degrees
_MAX_REGIONS = 10  # that get a finding each
_MAX_PROBES = 12  # points of one region at which to look for what stands on it
_SETTINGS = ("agent_radius", "agent_height", "step_height", "max_slope", "voxel_size", "min_region_area")
_LINK_SETTINGS = ("drop_height", "jump_distance")


class _Difference(NamedTuple):
    """A region that only one of the two meshes has."""

    region: Region
    is_saved: bool  # the ground is the saved bake's, and not the scene's


def check_bakes(
    scene: SceneFile, sources: dict[int, list[SceneSource]], dimensions: int
) -> Iterator[SceneFinding]:
    """Yields the findings for every surface of the agent types in `sources`, which has each type's geometry."""
    for agent_type, collected in sources.items():
        for index, surface in enumerate(scene.surfaces.get(agent_type, ())):
            own = [each for each in collected if index in each.surfaces]
            yield from _check_bake(scene, surface, own, dimensions)


def _check_bake(
    scene: SceneFile, surface: SceneSurface, sources: list[SceneSource], dimensions: int
) -> list[SceneFinding]:
    """Returns the findings for one surface. `sources` are those that it collects."""
    name = surface.name
    if len(scene.surfaces) > 1:
        name += f" ({scene.type_name(surface.agent_type)})"
    if surface.reference is None:
        return [SceneFinding("unbaked", name, "it has no saved bake")]
    if surface.bake is None:
        return [SceneFinding("unknown", name, f"its saved bake cannot be read: {surface.why_no_bake}")]
    recipe = surface.recipe({})
    has_links = any(each.generate_links for each in sources)
    if changes := "; ".join(_changed_settings(surface, recipe.settings, has_links)):
        return [SceneFinding("stale", name, f"the settings have changed since the bake: {changes}")]
    if not sources:
        cause = next(iter(scene.project.unread), "a script may supply it, or flags and layers have changed")
        message = f"it collects no geometry to compare its saved bake with: {cause}"
        return [SceneFinding("unknown", name, message)]
    return _Comparison(scene, surface, recipe, name, dimensions).findings(sources)


def _changed_settings(surface: SceneSurface, present: BakeSettings, has_links: bool) -> Iterator[str]:
    """Yields a phrase for each setting that differs from the one that the saved bake was made with."""
    assert surface.bake
    saved = setting_values(surface.bake.stored_settings)
    now = dataclasses.asdict(present) | {"voxel_size": present.effective_voxel_size}
    voxel, names = now["voxel_size"], [*_SETTINGS, *(_LINK_SETTINGS if has_links else ())]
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
    """Compares one surface's saved bake with new bakes of the scene's geometry."""

    def __init__(
        self, scene: SceneFile, surface: SceneSurface, recipe: Recipe, name: str, dimensions: int
    ) -> None:
        assert surface.bake
        self._scene, self._surface, self._recipe = scene, surface, recipe
        self._name, self._dimensions = name, dimensions
        self._saved, self._voxel = ComparedMesh(surface.bake.data), recipe.settings.effective_voxel_size
        settings = recipe.settings
        rise = max(settings.step_height, settings.agent_height / 4) + self._voxel
        least_area = min(settings.min_region_area, BakeSettings.min_region_area) / 8
        self._tolerance = Tolerance(
            self._voxel, rise, rise + settings.agent_height, max(least_area, (3 * self._voxel) ** 2)
        )

    def findings(self, sources: list[SceneSource]) -> list[SceneFinding]:
        """Returns one "fresh" finding, or those that say where the bake is stale or may be."""
        differences = self._differences(sources)
        own = [each for each in sources if each.scene_path == self._surface.component.path]
        # Of scenes that load as one, each may have been baked alone.
        if not differences or (len(own) < len(sources) and not self._differences(own)):
            if moved := self._moved_alone(sources):
                return [moved]
            message = "its saved bake fits the scene's geometry and settings"
            return [SceneFinding("fresh", self._name, message)]
        geometry, unread = SceneGeometry(sources), self._scene.project.unread
        if not unread:
            return list(self._findings_for("stale", differences, geometry))
        # What was not read may add ground or cover it. But it cannot make room where something stands.
        blocked = (each for each in differences[: 10 * _MAX_REGIONS] if each.is_saved)
        if proven := [each for each in blocked if self._blocker(each.region, geometry)]:
            return list(self._findings_for("stale", proven, geometry))
        cause = unread[0]
        if len(unread) > 1:
            cause += f", and {len(unread) - 1:,} more: see the problems"
        message = (
            f"its saved bake differs from what could be read of the scene, but not all could be: {cause}"
        )
        return [
            SceneFinding("unknown", self._name, message),
            *self._findings_for("unknown", differences, geometry),
        ]

    def _moved_alone(self, sources: Sequence[SceneSource]) -> SceneFinding | None:
        """Returns a finding if the surface has moved since the bake and its geometry has not.

        A surface may well be moved along with its geometry. If it was not, the saved mesh fits better where it was
        made.
        """
        assert self._surface.bake
        then, now = self._surface.bake.pose, self._surface.pose
        distance = math.dist(then.position, now.position)
        if distance < self._voxel:
            return None
        exact = self._tolerance._replace(voxel=self._voxel / 3)
        misfits = [
            sum(
                region.area
                for region in self._saved.regions_missing_from(self._baked(sources, 0, pose), exact)
            )
            for pose in (now, then)
        ]
        if misfits[0] <= 2 * misfits[1]:
            return None
        message = f"it has been moved {distance:.3g} since the bake, and its geometry has not"
        return SceneFinding(
            "stale", self._name, message, np.array(now.position[: self._dimensions]), _label=self._name
        )

    def _differences(self, sources: Sequence[SceneSource]) -> list[_Difference]:
        """Returns the regions where the saved bake and the scene differ, the largest first.

        The bakes for a smaller and for a larger agent are made only if the plain one differs.
        """
        plain, found = self._baked(sources, 0), []
        if self._saved.regions_missing_from(plain, self._tolerance):
            regions = self._saved.regions_missing_from(self._baked(sources, -1), self._tolerance)
            found += [_Difference(region, True) for region in regions]
        if (
            plain
            and plain.regions_missing_from(self._saved, self._tolerance)
            and (least := self._baked(sources, 1))
        ):
            regions = least.regions_missing_from(self._saved, self._tolerance)
            found += [_Difference(region, False) for region in regions if not region.is_repainted]
        return sorted(found, key=lambda each: -each.region.area)

    def _baked(
        self, sources: Sequence[SceneSource], margin: int, pose: Pose | None = None
    ) -> ComparedMesh | None:
        """Bakes for an agent that is larger and clumsier by `margin` voxels. Returns None for no ground."""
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
            return ComparedMesh(
                dataclasses.replace(self._recipe, settings=settings, pose=pose or self._recipe.pose).bake(
                    sources
                )
            )
        except EmptyMeshError:
            return None

    def _findings_for(
        self, kind: str, differences: list[_Difference], geometry: SceneGeometry
    ) -> Iterator[SceneFinding]:
        """Yields a finding for each of the largest differences, and one for all the rest."""
        pose = self._surface.pose
        for difference in differences[:_MAX_REGIONS]:
            region = difference.region
            middle = pose.apply(region.middle)
            blocker = self._blocker(region, geometry) if difference.is_saved else None
            source = blocker or geometry.nearest(middle, self._tolerance.level_rise)
            words = _described(difference, source, is_blocked=blocker is not None)
            position = middle[: self._dimensions]
            message = f"at {in_words(position)}, {words} ({region.area:,.1f} square units)"
            label = (source.name or "").rpartition("/")[2] if source else ""
            yield SceneFinding(
                kind, self._name, message, position, region.area, pose.apply(region.points), label
            )
        if rest := [each.region for each in differences[_MAX_REGIONS:]]:
            area, points = sum(each.area for each in rest), np.concatenate([each.points for each in rest])
            position = pose.apply(rest[0].middle)[: self._dimensions]
            message = f"it differs in {counted(len(rest), 'more place')} ({area:,.1f} square units)"
            yield SceneFinding(kind, self._name, message, position, area, pose.apply(points))

    def _blocker(self, region: Region, geometry: SceneGeometry) -> Source | None:
        """Returns a source that an agent in the region would stand inside, or may not walk on, or None."""
        settings, pose = self._recipe.settings, self._surface.pose
        reach = max(settings.agent_radius - 2 * self._voxel, self._voxel / 2)
        low, high = settings.step_height + self._voxel + reach, settings.agent_height - self._voxel - reach
        for point in region.points[:: math.ceil(len(region.points) / _MAX_PROBES)]:
            for height in np.arange(low, high, 2 * reach)[:8]:
                if source := geometry.nearest(pose.apply(point + (0, height, 0)), reach):
                    return source
            if source := geometry.barriers.nearest(pose.apply(point), self._voxel):
                return source
        return None


def _described(difference: _Difference, source: Source | None, *, is_blocked: bool) -> str:
    """Returns a difference in words. `source` is what stands there if `is_blocked`, and otherwise what is nearest."""
    if difference.region.is_repainted:
        words, preposition = "the saved bake has another area than the scene gives", " to"
    elif source and is_blocked:
        return f"the saved bake has ground where {quoted(source.name)} now stands"
    elif difference.is_saved:
        words, preposition = "the saved bake has ground that the scene no longer gives", ", by"
    else:
        words, preposition = "the saved bake lacks ground that the scene now gives", ", on"
    return f"{words}{preposition} {quoted(source.name)}" if source else words
