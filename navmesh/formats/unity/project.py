"""A Unity project: its files, each of which is read once, its navigation settings, and what was missing from it."""

import os
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.errors import FileAccessError, FileFormatError
from navmesh.formats.reading import Limit, expecting, fault, quoted, read_bytes
from navmesh.formats.unity.container import is_binary
from navmesh.formats.unity.guids import GuidIndex, project_root
from navmesh.formats.unity.models import MODEL_READERS, ModelFile
from navmesh.formats.unity.prefabs import UnityFile
from navmesh.formats.unity.records import Kind, read_records
from navmesh.geometry.areas import AREA_COUNT
from navmesh.query.filters import MAX_COST
from navmesh.support.words import counted

_SETTINGS_FILE = Path("ProjectSettings", "NavMeshAreas.asset")
_TAGS_FILE = Path("ProjectSettings", "TagManager.asset")
_BUILT_IN_LAYERS = {"Default": 0, "TransparentFX": 1, "Ignore Raycast": 2, "Water": 4, "UI": 5}
_PLACING = ("m_LocalPosition", "m_LocalRotation", "m_LocalScale")
_BINARY_SCENE = (
    "this file is binary, and only text scenes and prefabs are read: in Unity, set Edit > Project Settings > "
    "Editor > Asset Serialization to Force Text, and save it again. Its baked NavMesh.asset opens as it is"
)


class ProjectSettings(NamedTuple):
    """The project's areas and agent types."""

    area_names: dict[int, str]
    area_costs: dict[int, float]
    agent_types: dict[str, int]
    build_settings: dict[int, dict[str, Any]]  # by agent type, under Unity's own names


class Project:
    """The project that a scene lies in.

    `problems` collects what is missing or skipped. It is a dict that serves as an ordered set, so each is told once.
    """

    def __init__(self, scene: Path) -> None:
        self.root = project_root(scene)
        self.problems: dict[str, None] = {}
        self._left_out: dict[str, None] = {}
        self._misplaced: dict[str, None] = {}
        self._unchecked: list[UnityFile] = []
        self._index = GuidIndex(self.root)
        self._files: dict[str, UnityFile | FileFormatError | FileAccessError] = {}
        self._opening: list[Path] = []

    @property
    def unread(self) -> list[str]:
        """The problems that may leave geometry out of a bake, and then those that may put it in the wrong place."""
        return [*self._left_out, *self._misplaced]

    def note(self, problem: str) -> None:
        """Records something that is missing or skipped."""
        self.problems[self._shortened(problem)] = None

    def note_unread(self, problem: str) -> None:
        """Records a problem that may leave geometry out of a bake."""
        self.note(problem)
        self._left_out[self._shortened(problem)] = None

    def note_unmatched_overrides(self) -> None:
        """Records the overrides that match nothing, in the files opened since the last call.

        This has to read the models that those files have instances of.
        """
        while self._unchecked:
            file, by_source = self._unchecked.pop(0), defaultdict(list)
            for source, path in file.unmatched_overrides():
                by_source[source].append(path.partition(".")[0])
            for source, names in by_source.items():
                fields = ", ".join(list(dict.fromkeys(names))[:4])
                count = counted(len(names), "override")
                problem = f"nothing in {source.path} matches {count} in {file.path.name} ({fields})"
                self.note(problem)
                # Unity passes over a stale override too. But a model's ids are worked out here, perhaps wrongly.
                if isinstance(source, ModelFile) and any(name in _PLACING for name in names):
                    self._misplaced[self._shortened(problem)] = None

    def _shortened(self, problem: str) -> str:
        return problem.replace(f"{self.root}{os.sep}", "")

    def open_scene(self, path: Path) -> UnityFile:
        """Returns the objects of a scene or a prefab, which must be text."""
        content = read_bytes(path)
        if is_binary(content):
            raise fault(path, _BINARY_SCENE)
        return self._expanded(path, read_records(content, path))

    def path_of(self, guid: str) -> Path | None:
        """Returns the path of the asset with a GUID, or None if it is not in the project's folder."""
        return self._index.path_of(guid)

    def listed_path_of(self, guid: str) -> Path | None:
        """Returns the same or, if the asset is missing, where its .meta file says that it should be."""
        return self._index.listed_path_of(guid)

    def why_missing(self, guid: str) -> str:
        """Returns a phrase that says why `path_of` gave None."""
        if path := self.listed_path_of(guid):
            return f"{path} is missing, though its .meta file is there"
        return f"no file in the project has the GUID {guid}"

    def meta_of(self, path: Path) -> Path | None:
        """Returns the path of an asset's .meta file, or None if that leads out of the project's folder."""
        meta = path.with_name(path.name + ".meta")
        return meta if self._index.holds(meta) else None

    def file(self, guid: str) -> UnityFile | FileFormatError | FileAccessError:
        """Returns the prefab, asset or model with a GUID, or the error that says why it cannot be read."""
        if guid not in self._files:
            self._files[guid] = self._open(guid)
        return self._files[guid]

    @cached_property
    def settings(self) -> ProjectSettings:
        """The areas and agent types in NavMeshAreas.asset, or Unity's defaults if that is missing."""
        path, settings = self.root / _SETTINGS_FILE, ProjectSettings({}, {}, {"Humanoid": 0}, {})
        if not (self._index.holds(path) and path.is_file()):
            self.note(f"{_SETTINGS_FILE} is missing, so areas and agent types have Unity's defaults")
            return settings
        with expecting(path, "Unity settings"):
            for record in read_records(read_bytes(path), path).values():
                if record.kind is Kind.PROJECT_SETTINGS:
                    settings = self._read_settings(record.fields)
        return settings

    @cached_property
    def layers(self) -> dict[str, int]:
        """The number of each layer, by its name."""
        path = self.root / _TAGS_FILE
        if not (self._index.holds(path) and path.is_file()):
            return _BUILT_IN_LAYERS
        (record, *_) = read_records(read_bytes(path), path).values()
        names = record.fields.get("layers") or ()
        return _BUILT_IN_LAYERS | {str(name): number for number, name in enumerate(names) if name}

    def _read_settings(self, fields: Any) -> ProjectSettings:
        names: dict[int, str] = {}
        costs = {}
        for index, area in enumerate((fields.get("areas") or [])[:AREA_COUNT]):
            cost = float(area.get("cost", 1))
            costs[index] = min(cost, MAX_COST) if cost >= 1 else 1.0
            if area.get("name") and costs[index] != cost:
                self.note(f"the area {quoted(area['name'])} costs {costs[index]:g} here, not {cost:g}")
            if area.get("name") and area["name"] not in names.values():
                names[index] = area["name"]
        types = {int(each["agentTypeID"]): each for each in fields.get("m_Settings") or ()}
        agent_types: dict[str, int] = {}
        for name, type_id in zip(fields.get("m_SettingNames") or (), types, strict=False):
            agent_types[f"{name} ({type_id})" if name in agent_types else name] = type_id
        return ProjectSettings(names, costs, agent_types or {"Humanoid": 0}, types)

    def _open(self, guid: str) -> UnityFile | FileFormatError | FileAccessError:
        path = self.path_of(guid)
        if path is None:
            return FileAccessError(self.why_missing(guid))
        if path.suffix.lower() in MODEL_READERS:
            return ModelFile(path, self.meta_of(path), self.note_unread)
        if path.suffix.lower() not in (".prefab", ".asset", ".mesh", ".unity"):
            return fault(
                path, "only FBX, OBJ, COLLADA, Blender and SpeedTree 7 models are read: export it as FBX"
            )
        try:
            records = read_records(read_bytes(path), path)
        except (FileFormatError, FileAccessError) as error:
            return error
        return self._expanded(path, records)

    def _expanded(self, path: Path, records: Any) -> UnityFile:
        """Returns a file with its prefab instances expanded, and refuses a prefab that contains itself."""
        real = path.resolve()
        if real in self._opening:
            circle = [each.name for each in (*self._opening[self._opening.index(real) :], real)]
            raise fault(path, f"the prefab contains itself: {' > '.join(circle)}")
        Limit.NESTING.check(path, len(self._opening) + 1, "levels of prefabs within prefabs")
        self._opening.append(real)
        try:
            self._unchecked.append(file := UnityFile(path, records, self._find_source))
            return file
        finally:
            self._opening.pop()

    def _find_source(self, guid: str, name_of: Callable[[], str]) -> UnityFile | None:
        """Returns the source of a prefab instance. If it cannot be read, this notes why and gives None."""
        is_new, source = guid not in self._files, self.file(guid)
        if isinstance(source, UnityFile):
            return source
        if is_new:
            prefab = f"the prefab of {quoted(name)}" if (name := name_of()) else "the prefab"
            self.note_unread(f"{prefab} is left out: {source}")
        return None
