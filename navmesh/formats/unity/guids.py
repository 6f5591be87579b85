"""Finds a project's folder, and its assets by their GUIDs."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

_GUID = re.compile(rb"guid: *['\"]?([0-9a-fA-F]{32})")
_HEAD = 512  # the bytes of a .meta file that hold its GUID
_FOLDERS = ("Assets", "Packages")
_PACKAGE_CACHE = Path("Library", "PackageCache")  # where Unity unpacks the packages of registries and of Git


def project_root(scene: Path) -> Path:
    """Returns the folder that holds Assets. Outside any project, it is the scene's own folder."""
    folders = Path(os.path.abspath(scene)).parents  # noqa: PTH100 (links are not followed yet)
    roots = [folder.parent for folder in folders if folder.name.lower() == "assets"]
    roots += [
        each.parent for each in folders if each.name == "Packages" and (each.parent / "Assets").is_dir()
    ]
    # A project may have another folder named Assets inside its own.
    settled = [root for root in roots if (root / "ProjectSettings").is_dir()]
    return (settled or roots or folders)[0].resolve()


class GuidIndex:
    """Finds assets by GUID. A project has no index, so its .meta files are read until the wanted one turns up."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._assets: dict[str | None, list[str]] = defaultdict(list)
        self._unread = self._meta_files()

    def path_of(self, guid: str) -> Path | None:
        """Returns the asset's path, or None if it is not in the project's folder."""
        while True:
            # A .meta file may outlive its asset, and must not hide another with the same GUID.
            for path in map(Path, self._assets.get(guid, ())):
                if self.holds(path) and path.is_file():
                    return path
            if not self._read_until(guid):
                return None

    def listed_path_of(self, guid: str) -> Path | None:
        """Returns the asset's path or, if it is missing, where its .meta file says it should be."""
        absent = (Path(path) for path in self._assets[guid] if not os.path.lexists(path))
        return self.path_of(guid) or next(absent, None)

    def holds(self, path: str | Path) -> bool:
        """Returns whether a path stays inside the project's folder once links are followed."""
        return Path(os.path.realpath(path)).is_relative_to(self._root)

    def _read_until(self, guid: str) -> bool:
        """Reads further .meta files until one has this GUID. Returns False if they run out first."""
        for meta in self._unread:
            found = _read_guid(meta)
            self._assets[found].append(meta[: -len(".meta")])
            if found == guid:
                return True
        return False

    def _meta_files(self) -> Iterator[str]:
        """Yields the .meta files under Assets, Packages and the package cache."""
        named = {name.lower() for name in _FOLDERS}
        waiting = [entry.path for entry in _listed(self._root) if entry.name.lower() in named]
        waiting, seen = [str(self._root / _PACKAGE_CACHE), *(waiting[::-1] or [str(self._root)])], set()
        while waiting:
            folder = os.path.realpath(waiting.pop())
            if folder in seen or not self.holds(folder):
                continue
            seen.add(folder)
            for entry in _listed(folder):
                # Unity itself passes over hidden names and those that end in a tilde.
                if entry.name.startswith(".") or entry.name.endswith("~"):
                    continue
                if entry.is_symlink() and not (self.holds(entry.path) and os.path.exists(entry.path)):  # noqa: PTH110
                    continue
                if entry.is_dir():
                    waiting.append(entry.path)
                elif entry.name.lower().endswith(".meta") and entry.is_file():
                    yield entry.path


def _listed(folder: str | Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return sorted(found, key=lambda entry: entry.name)
    except OSError:
        return []


def _read_guid(meta: str) -> str | None:
    try:
        with open(meta, "rb", buffering=0) as file:  # noqa: PTH123 (a Path for each would double the time)
            found = _GUID.search(file.read(_HEAD).replace(b"\0", b""))
    except OSError:
        return None
    return found[1].decode().lower() if found else None
