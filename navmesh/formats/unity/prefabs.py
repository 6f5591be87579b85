"""A scene or a prefab with its prefab instances expanded.

A file names an instance's source and lists the differences. Here an object of the instance is a thin copy, made when
it is first asked for, that reads the source's object and applies those differences.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import Limit, check_limit, expecting
from navmesh.formats.unity.documents import entries, section
from navmesh.formats.unity.objects import MISSING, AssetReference, UnityObject, integers
from navmesh.formats.unity.records import Kind, Record

_ID_MASK = 2**63 - 1
_SHARED = (Kind.MESH, Kind.TERRAIN_DATA, Kind.BAKE)  # between instances

# From a GUID and a function that gives the instance's name, to its source, or to None if that cannot be had.
SourceFinder = Callable[[str, Callable[[], str]], "UnityFile | None"]
_STEP = re.compile(r"\.Array\.data\[(\d+)\]|\.(Array\.size|[^.]+)")
_SIZE = "Array.size"
_MOST_NEW_ITEMS = 1_000_000


class UnityFile:
    def __init__(self, path: Path, records: Mapping[int, Record], find_source: SourceFinder) -> None:
        self.path, self._records = path, records
        self._instances: dict[int, _Instance] = {}
        self._lacks_source = False
        with expecting(path, "Unity data"):
            for identity, record in records.items():
                guid = _source_guid(record) if record.kind is Kind.INSTANCE else None
                if guid and not ("m_SourcePrefab" not in record.fields and identity in self._written_out):
                    source = find_source(guid, lambda record=record: _instance_name(record))  # type: ignore[misc]
                    if source:
                        self._instances[identity] = _Instance(self, record, source)
                    else:
                        self._lacks_source = True
        sources = [instance.source for instance in self._instances.values()]
        self.size: int = len(records) + sum(source.size for source in sources)
        self.depth: int = 1 + max((source.depth for source in sources), default=0)
        Limit.OBJECTS.check(path, self.size, "objects, once prefabs are expanded,")
        Limit.NESTING.check(path, self.depth, "levels of prefabs within prefabs")
        self._by_kind: dict[Kind, list[UnityObject]] = {}
        self._found: dict[int, Any] = {}

    def objects_of(self, kind: Kind) -> list[UnityObject]:
        """The file's own in its order, then those of each instance. Removed ones are left out."""
        if kind not in self._by_kind:
            copies = (
                instance.copy_of(original)
                for instance in self._instances.values()
                for original in instance.source.objects_of(kind)
            )
            own = [each for each in self._own.values() if each.kind is kind]
            self._by_kind[kind] = own + [copy for copy in copies if not copy.is_removed]
        return self._by_kind[kind]

    @cached_property
    def is_whole(self) -> bool:
        """Whether all the prefabs and models in it could be read."""
        return not self._lacks_source and all(each.source.is_whole for each in self._instances.values())

    def unmatched_overrides(self) -> Iterator[tuple["UnityFile", str]]:
        """The source and the property's path, for each of its own overrides whose target is not in that source."""
        for instance in self._instances.values():
            if instance.source.is_whole:
                yield from ((instance.source, path) for path in instance.unmatched())

    def find(self, identity: int) -> Any:
        """The object that another file names by this id, or MISSING. An instance stands for its root."""
        if instance := self._instances.get(identity):
            return instance.copy_of(instance.source.root)
        if identity in self._records:
            return self._own.get(identity) or self._behind_stand_in(self._records[identity])
        if identity not in self._found:
            self._found[identity] = self._find_nested(identity)
        return self._found[identity]

    @cached_property
    def root(self) -> Any:
        """A prefab's topmost Transform, or MISSING."""
        return next(
            (each for each in self.objects_of(Kind.TRANSFORM) if each.get("m_Father") is None), MISSING
        )

    def resolved(self, value: Any) -> Any:
        """A new copy of a field's value, with its references followed."""
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "fileID" not in value:
            return {name: self.resolved(item) for name, item in value.items()}
        with expecting(self.path, "Unity data"):
            identity, guid = int(value["fileID"]), str(value.get("guid", "")).lower()
            return (
                None
                if not identity
                else AssetReference(guid, identity)
                if guid.strip("0")
                else self.find(identity)
            )

    @cached_property
    def _own(self) -> dict[int, UnityObject]:
        return {
            identity: _Stored(self, identity, record)
            for identity, record in self._records.items()
            if not record.is_stripped and record.kind is not Kind.INSTANCE
        }

    @cached_property
    def _transforms(self) -> dict[Any, UnityObject]:
        """Its own, by their GameObject."""
        own = (each for each in self._own.values() if each.kind is Kind.TRANSFORM)
        return {owner: each for each in own if isinstance(owner := each.get("m_GameObject"), UnityObject)}

    @cached_property
    def _written_out(self) -> set[int]:
        """The instances whose objects an old scene holds in full."""
        return {
            _file_id(record.fields.get("m_PrefabInternal"))
            for record in self._records.values()
            if record.kind is Kind.TRANSFORM and not record.is_stripped
        }

    def _behind_stand_in(self, record: Record) -> Any:
        fields = record.fields
        instance = self._instances.get(
            _file_id(fields.get("m_PrefabInstance") or fields.get("m_PrefabInternal"))
        )
        original = _file_id(fields.get("m_CorrespondingSourceObject") or fields.get("m_PrefabParentObject"))
        return instance.copy_of(instance.source.find(original)) if instance else MISSING

    def _find_nested(self, identity: int) -> Any:
        """The id of an object in an instance is the XOR of two ids, without the sign that the source's had."""
        for key, instance in self._instances.items():
            unsigned = (identity ^ key) & _ID_MASK
            if original := instance.source._by_unsigned_id.get(unsigned):
                return instance.copy_of(original)
        return MISSING

    @cached_property
    def _by_unsigned_id(self) -> dict[int, UnityObject]:
        nested = {
            (identity ^ key) & _ID_MASK: instance.copy_of(original)
            for key, instance in self._instances.items()
            for identity, original in instance.source._by_unsigned_id.items()
        }
        return nested | {identity & _ID_MASK: each for identity, each in self._own.items()}


class _Stored(UnityObject):
    """An object that its file holds in full."""

    def __init__(self, file: UnityFile, identity: int, record: Record) -> None:
        self.kind, self.path, self.line, self.identity = record.kind, file.path, record.line, identity
        self._file, self._fields, self.class_name = file, record.fields, record.class_name
        self._values: dict[str, Any] = {}

    def get(self, name: str) -> Any:
        if name not in self._values:
            self._values[name] = self._file.resolved(self._fields.get(name))
        return self._values[name]

    def field_names(self) -> list[str]:
        return list(self._fields)

    @property
    def transform(self) -> UnityObject | None:
        return self._file._transforms.get(self)


class _Copy(UnityObject):
    """An object of a prefab instance."""

    def __init__(self, instance: "_Instance", original: UnityObject) -> None:
        self.kind, self.path, self.line = original.kind, instance.file.path, instance.line
        self._instance, self._original, self.identity = instance, original, original.identity
        self.class_name = original.class_name

    def get(self, name: str) -> Any:
        instance, value = self._instance, self._original.get(name)
        if name == "m_Father":
            return instance.parent if value is None else instance.copy_of(value)
        if name in ("m_GameObject", "m_Script"):
            return instance.copy_of(value)
        value = instance.copied(value)
        if overrides := instance.overrides_of(name).get(self._original):
            with expecting(self.path, "Unity data"):
                return overridden(value, overrides, self.path)
        return value

    def field_names(self) -> list[str]:
        """A prefab that was saved before its script gained a field lacks it, but an instance may set it."""
        instance = self._instance
        changed = [
            name for name in instance.changes_by_field if self._original in instance.overrides_of(name)
        ]
        return list(dict.fromkeys([*self._original.field_names(), *changed]))

    @property
    def prefabs(self) -> tuple[Path, ...]:
        is_root = self._original.get("m_Father") is None
        return (self._instance.source.path,) * is_root + self._original.prefabs

    @property
    def transform(self) -> UnityObject | None:
        return self._instance.copy_of(self._original.transform)

    @property
    def is_removed(self) -> bool:
        return self._original in self._instance.removed or self._original.is_removed


class Override(NamedTuple):
    path: str  # what follows the field's name, such as ".x" or ".Array.data[3].x"
    value: Any


class _Instance:
    def __init__(self, file: UnityFile, record: Record, source: UnityFile) -> None:
        self.file, self.source, self.line = file, source, record.line
        self._changes = section(record.fields, "m_Modification")
        self._copies: dict[UnityObject, UnityObject] = {}
        self._overrides: dict[str, dict[Any, list[Override]]] = {}

    def copy_of(self, original: Any) -> Any:
        """Anything that is no object stays as it is."""
        if not isinstance(original, UnityObject) or original.kind in _SHARED:
            return original
        if original not in self._copies:
            self._copies[original] = _Copy(self, original)
        return self._copies[original]

    def copied(self, value: Any) -> Any:
        """A new copy of a source's field, whose references lead to this instance's objects."""
        if isinstance(value, dict):
            return {name: self.copied(item) for name, item in value.items()}
        return [self.copied(item) for item in value] if isinstance(value, list) else self.copy_of(value)

    @cached_property
    def parent(self) -> Any:
        return self.file.resolved(self._changes.get("m_TransformParent"))

    @cached_property
    def removed(self) -> set[Any]:
        """Objects of the source."""
        with expecting(self.file.path, "Unity data"):
            return {
                self.source.find(_file_id(reference))
                for name in ("m_RemovedComponents", "m_RemovedGameObjects")
                for reference in self._changes.get(name) or ()
            }

    def overrides_of(self, name: str) -> dict[Any, list[Override]]:
        """Those of the field `name`, by the source's object."""
        if name not in self._overrides:
            found = defaultdict(list)
            with expecting(self.file.path, "Unity data"):
                for path, change in self.changes_by_field.get(name, ()):
                    reference = self.file.resolved(change.get("objectReference"))
                    value = change.get("value") if reference is None else reference
                    target = self.source.find(_file_id(change.get("target")))
                    found[target].append(Override(path, None if value == "" else value))
            self._overrides[name] = found
        return self._overrides[name]

    def unmatched(self) -> list[str]:
        """The paths of the overrides whose target is not in the source."""
        with expecting(self.file.path, "Unity data"):
            return [
                name + path
                for name, changes in self.changes_by_field.items()
                for path, change in changes
                if (target := _file_id(change.get("target"))) and self.source.find(target) is MISSING
            ]

    @cached_property
    def changes_by_field(self) -> dict[str, list[tuple[str, Mapping[str, Any]]]]:
        by_field = defaultdict(list)
        for change in entries(self._changes, "m_Modifications"):
            name, dot, rest = change.get("propertyPath", "").partition(".")
            by_field[name].append((dot + rest, change))
        return by_field


def _file_id(reference: Any) -> int:
    return int(reference["fileID"]) if reference else 0


def _source_guid(record: Record) -> str | None:
    """None for the record that an old prefab keeps about itself."""
    source = record.fields.get("m_SourcePrefab") or record.fields.get("m_ParentPrefab")
    return str(source.get("guid", "")).lower() if _file_id(source) else None  # type: ignore[union-attr]


def _instance_name(record: Record) -> str:
    changes = entries(section(record.fields, "m_Modification"), "m_Modifications")
    return next((str(each.get("value")) for each in changes if each.get("propertyPath") == "m_Name"), "")


def overridden(value: Any, overrides: Iterable[Override], file: Path) -> Any:
    """A field after the overrides, which may change it in place. Those whose path leads nowhere are stale."""
    holder, new_items = {"": value}, 0
    # Lists get their sizes before their items, and outer lists before inner ones.
    for path, new in sorted(
        overrides, key=lambda each: (each.path.count("["), not each.path.endswith(_SIZE))
    ):
        steps = [int(index) if index else name for index, name in _STEP.findall(path)]
        place = _follow(holder, steps)
        if place and steps[-1:] == [_SIZE]:
            items, size = place[0], max(int(new or 0), 0)
            new_items += max(size - len(items), 0)
            check_limit(file, new_items, _MOST_NEW_ITEMS, "items that overrides add to a list")
            items[:] = items[:size] + [None] * (size - len(items))
        elif place:
            place[0][place[1]] = new
    return holder[""]


def _follow(holder: Any, steps: list[Any]) -> tuple[Any, Any] | None:
    """The list or the mapping that a path ends in, and its last step. What an older source lacks is made."""
    key: Any = ""
    for step in steps:
        inner = holder[key] if isinstance(holder, list) else holder.get(key)
        if isinstance(step, int) or step == _SIZE:
            inner = integers(inner).tolist() if isinstance(inner, str | bytes | None) else inner
            if not isinstance(inner, list) or (step != _SIZE and step >= len(inner)):
                return None
        elif not isinstance(inner := inner or {}, dict):
            return None
        holder[key] = inner
        holder, key = inner, step
    return holder, key
