"""Expands the prefab instances in a scene or a prefab.

A file names an instance's source and lists the differences, which Unity calls overrides. Here an object of the
instance is a thin copy, made when it is first asked for, that reads the source's object and applies those overrides.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

from navmesh.formats.reading import Limit, check_limit, expecting
from navmesh.formats.unity.documents import entries, section
from navmesh.formats.unity.objects import MISSING, AssetReference, UnityObject, integers
from navmesh.formats.unity.records import Kind, Record

_ID_MASK = 2**63 - 1
_SHARED = (Kind.MESH, Kind.TERRAIN_DATA, Kind.BAKE)  # instances share these, and do not copy them

# From a GUID and a function that gives the instance's name, to its source, or to None if that cannot be had.
SourceFinder = Callable[[str, Callable[[], str]], "UnityFile | None"]
_STEP = re.compile(r"\.Array\.data\[(\d+)\]|\.(Array\.size|[^.]+)")
_SIZE = "Array.size"
_MAX_NEW_ITEMS = 1_000_000


class UnityFile:
    """The objects of one scene, prefab or asset, and of the prefab instances in it.

    `size` counts the objects with all instances expanded, and `depth` the levels of prefabs within prefabs.
    """

    def __init__(self, path: Path, records: Mapping[int, Record], find_source: SourceFinder) -> None:
        self.path, self._records = path, records
        self._instances: dict[int, _Instance] = {}
        self._lacks_source = False
        with expecting(path, "Unity data"):
            for file_id, record in records.items():
                guid = _source_guid(record) if record.kind is Kind.INSTANCE else None
                if guid and ("m_SourcePrefab" in record.fields or file_id not in self._written_out):
                    if source := find_source(guid, partial(_instance_name, record)):
                        self._instances[file_id] = _Instance(self, record, source)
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
        """Returns the file's own objects of a kind, then each instance's. Removed ones are left out."""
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
        """Yields the source and the property path of each override whose target is not there."""
        for instance in self._instances.values():
            if instance.source.is_whole:
                yield from ((instance.source, path) for path in instance.unmatched())

    def find(self, file_id: int) -> Any:
        """Returns the object that has this file id, or MISSING. The id of an instance gives its root."""
        if instance := self._instances.get(file_id):
            return instance.copy_of(instance.source.root)
        if file_id in self._records:
            return self._own.get(file_id) or self._behind_stripped(self._records[file_id])
        if file_id not in self._found:
            self._found[file_id] = self._find_nested(file_id)
        return self._found[file_id]

    @cached_property
    def root(self) -> Any:
        """A prefab's topmost Transform, or MISSING."""
        return next(
            (each for each in self.objects_of(Kind.TRANSFORM) if each.get("m_Father") is None), MISSING
        )

    def resolved(self, value: Any) -> Any:
        """Returns a copy of a field's value, with each reference replaced by what it refers to."""
        if isinstance(value, list):
            return [self.resolved(item) for item in value]
        if not isinstance(value, dict):
            return value
        if "fileID" not in value:
            return {name: self.resolved(item) for name, item in value.items()}
        with expecting(self.path, "Unity data"):
            file_id, guid = int(value["fileID"]), str(value.get("guid", "")).lower()
            if not file_id:
                return None
            return AssetReference(guid, file_id) if guid.strip("0") else self.find(file_id)

    @cached_property
    def _own(self) -> dict[int, UnityObject]:
        """The objects that the file holds in full, by their file ids."""
        return {
            file_id: _Stored(self, file_id, record)
            for file_id, record in self._records.items()
            if not record.is_stripped and record.kind is not Kind.INSTANCE
        }

    @cached_property
    def _transforms(self) -> dict[Any, UnityObject]:
        """The Transforms that the file holds in full, by their GameObjects."""
        own = (each for each in self._own.values() if each.kind is Kind.TRANSFORM)
        return {owner: each for each in own if isinstance(owner := each.get("m_GameObject"), UnityObject)}

    @cached_property
    def _written_out(self) -> set[int]:
        """The file ids of the instances whose objects an old scene holds in full."""
        return {
            _referenced_id(record.fields.get("m_PrefabInternal"))
            for record in self._records.values()
            if record.kind is Kind.TRANSFORM and not record.is_stripped
        }

    def _behind_stripped(self, record: Record) -> Any:
        """Returns the object in a prefab instance that a stripped record stands for, or MISSING."""
        fields = record.fields
        instance = self._instances.get(
            _referenced_id(fields.get("m_PrefabInstance") or fields.get("m_PrefabInternal"))
        )
        original = _referenced_id(
            fields.get("m_CorrespondingSourceObject") or fields.get("m_PrefabParentObject")
        )
        return instance.copy_of(instance.source.find(original)) if instance else MISSING

    def _find_nested(self, file_id: int) -> Any:
        """Returns the object in an instance that has no record of its own in this file, or MISSING.

        Its id is the XOR of the instance's id and its id in the source, without the sign bit.
        """
        for key, instance in self._instances.items():
            unsigned = (file_id ^ key) & _ID_MASK
            if original := instance.source._by_unsigned_id.get(unsigned):
                return instance.copy_of(original)
        return MISSING

    @cached_property
    def _by_unsigned_id(self) -> dict[int, UnityObject]:
        """All objects, with those of instances, by their file ids without the sign bit."""
        nested = {
            (file_id ^ key) & _ID_MASK: instance.copy_of(original)
            for key, instance in self._instances.items()
            for file_id, original in instance.source._by_unsigned_id.items()
        }
        return nested | {file_id & _ID_MASK: each for file_id, each in self._own.items()}


class _Stored(UnityObject):
    """An object that its file holds in full."""

    def __init__(self, file: UnityFile, file_id: int, record: Record) -> None:
        self.kind, self.path, self.line, self.file_id = record.kind, file.path, record.line, file_id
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
        self._instance, self._original, self.file_id = instance, original, original.file_id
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
                return _overridden(value, overrides, self.path)
        return value

    def field_names(self) -> list[str]:
        """Returns the source's field names, and any that only overrides set, as after a script gains one."""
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


class _Override(NamedTuple):
    """One change that an instance makes to a field of its source."""

    path: str  # what follows the field's name, such as ".x" or ".Array.data[3].x"
    value: Any


class _Instance:
    """One prefab instance: its source, its overrides, and the copies of the source's objects."""

    def __init__(self, file: UnityFile, record: Record, source: UnityFile) -> None:
        self.file, self.source, self.line = file, source, record.line
        self._changes = section(record.fields, "m_Modification")
        self._copies: dict[UnityObject, UnityObject] = {}
        self._overrides: dict[str, dict[Any, list[_Override]]] = {}

    def copy_of(self, original: Any) -> Any:
        """Returns this instance's copy of an object of the source. Any other value is returned as it is."""
        if not isinstance(original, UnityObject) or original.kind in _SHARED:
            return original
        if original not in self._copies:
            self._copies[original] = _Copy(self, original)
        return self._copies[original]

    def copied(self, value: Any) -> Any:
        """Returns a copy of a source's field, whose references lead to this instance's objects."""
        if isinstance(value, dict):
            return {name: self.copied(item) for name, item in value.items()}
        return [self.copied(item) for item in value] if isinstance(value, list) else self.copy_of(value)

    @cached_property
    def parent(self) -> Any:
        """The Transform that the instance's root is a child of, or None."""
        return self.file.resolved(self._changes.get("m_TransformParent"))

    @cached_property
    def removed(self) -> set[Any]:
        """The objects of the source that this instance has deleted."""
        with expecting(self.file.path, "Unity data"):
            return {
                self.source.find(_referenced_id(reference))
                for name in ("m_RemovedComponents", "m_RemovedGameObjects")
                for reference in self._changes.get(name) or ()
            }

    def overrides_of(self, name: str) -> dict[Any, list[_Override]]:
        """Returns the overrides of the field `name`, by the source's object that they change."""
        if name not in self._overrides:
            found = defaultdict(list)
            with expecting(self.file.path, "Unity data"):
                for path, change in self.changes_by_field.get(name, ()):
                    reference = self.file.resolved(change.get("objectReference"))
                    value = change.get("value") if reference is None else reference
                    target = self.source.find(_referenced_id(change.get("target")))
                    found[target].append(_Override(path, None if value == "" else value))
            self._overrides[name] = found
        return self._overrides[name]

    def unmatched(self) -> list[str]:
        """Returns the property paths of the overrides whose target is not in the source."""
        with expecting(self.file.path, "Unity data"):
            return [
                name + path
                for name, changes in self.changes_by_field.items()
                for path, change in changes
                if (target := _referenced_id(change.get("target"))) and self.source.find(target) is MISSING
            ]

    @cached_property
    def changes_by_field(self) -> dict[str, list[tuple[str, Mapping[str, Any]]]]:
        """The stored overrides by their field's name, each after the rest of its property path."""
        by_field = defaultdict(list)
        for change in entries(self._changes, "m_Modifications"):
            name, dot, rest = change.get("propertyPath", "").partition(".")
            by_field[name].append((dot + rest, change))
        return by_field


def _referenced_id(reference: Any) -> int:
    return int(reference["fileID"]) if reference else 0


def _source_guid(record: Record) -> str | None:
    """Returns the GUID of an instance's source, or None for the record that an old prefab keeps about itself."""
    source = record.fields.get("m_SourcePrefab") or record.fields.get("m_ParentPrefab")
    return str(source.get("guid", "")).lower() if _referenced_id(source) else None  # type: ignore[union-attr]


def _instance_name(record: Record) -> str:
    changes = entries(section(record.fields, "m_Modification"), "m_Modifications")
    return next((str(each.get("value")) for each in changes if each.get("propertyPath") == "m_Name"), "")


def _overridden(value: Any, overrides: Iterable[_Override], file: Path) -> Any:
    """Returns a field's value after the overrides, which may change it in place. Stale ones are ignored."""
    holder, new_items = {"": value}, 0
    # Lists get their sizes before their items, and outer lists before inner ones.
    for path, new in sorted(
        overrides, key=lambda each: (each.path.count("["), not each.path.endswith(_SIZE))
    ):
        steps = [int(index) if index else name for index, name in _STEP.findall(path)]
        if (found := _follow(holder, steps)) is None:
            continue
        container, key = found
        if key == _SIZE:
            size = max(int(new or 0), 0)
            new_items += max(size - len(container), 0)
            check_limit(file, new_items, _MAX_NEW_ITEMS, "items that overrides add to a list")
            container[:] = container[:size] + [None] * (size - len(container))
        else:
            container[key] = new
    return holder[""]


def _follow(holder: Any, steps: list[Any]) -> tuple[Any, Any] | None:
    """Returns the list or the mapping that a property path ends in, and its last step, or None if it leads nowhere.

    Lists and mappings that an older source lacks are made on the way.
    """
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
