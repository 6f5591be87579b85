"""Gives the outlines of sprites, from their pictures and import settings."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
import shapely.affinity

from navmesh.errors import FileAccessError, FileFormatError
from navmesh.formats.images import read_pixels
from navmesh.formats.maps.plan import cell_boxes
from navmesh.formats.reading import expecting, fault, quoted, read_text
from navmesh.formats.unity.documents import Fields, entries, section
from navmesh.formats.unity.objects import AssetReference
from navmesh.formats.unity.project import Project

_SHEET = 2  # the spriteMode of a picture with several sprites
_MIN_TIGHT_SIZE = 32  # pixels. Unity gives a smaller sprite its whole rectangle.
# By alignment. The tenth is the sprite's own pivot.
_PIVOTS = ((0.5, 0.5), (0, 1), (0.5, 1), (1, 1), (0, 0.5), (1, 0.5), (0, 0), (0.5, 0), (1, 0))
# The square and the circle of the package 2D Sprite, which is seldom in a project's folder.
_PACKAGE_SPRITES = {
    "311925a002f4447b3a28927169b83ea6": shapely.box(-0.5, -0.5, 0.5, 0.5),
    "a86470a33a6bf42c4b3595704624658b": shapely.Point(0, 0).buffer(0.5),
}


class Sprites:
    """Reads the sprites of one project. Each picture is read once."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._outlines: dict[tuple[Any, bool], Any] = {}
        self._importer, self._opacity = cache(self._read_importer), cache(_opacity)

    def outline(self, reference: Any, user: str, *, for_physics: bool = False) -> Any:
        """Returns a sprite's outline in world units, about its pivot.

        If it cannot be read the outline is empty, and a problem is noted that names `user`, the object that has the
        sprite.
        """
        key = reference, for_physics
        if key not in self._outlines:
            try:
                self._outlines[key] = shapely.Polygon() if reference is None else self._read(*key)
            except (FileFormatError, FileAccessError) as error:
                self._outlines[key] = shapely.Polygon()
                self._project.note_unread(
                    f"a sprite of {quoted(user)} is left out, wherever it is used: {error}"
                )
        return self._outlines[key]

    def _read(self, reference: Any, for_physics: bool) -> Any:
        """Returns the outline that was drawn in the sprite editor, or else a traced one, or the rectangle."""
        if not isinstance(reference, AssetReference):
            raise FileFormatError("it is not a picture's")
        if reference.guid in _PACKAGE_SPRITES:
            return _PACKAGE_SPRITES[reference.guid]
        if (path := self._project.path_of(reference.guid)) is None:
            raise FileAccessError(self._project.why_missing(reference.guid))
        with expecting(path, "sprite settings"):
            importer, sprites = self._importer(path)
            if int(importer.get("spriteMode", 1)) != _SHEET:
                sprite = {**section(importer, "spriteSheet"), "pivot": importer.get("spritePivot")}
                sprite["alignment"], (height, width) = importer.get("alignment", 0), self._opacity(path).shape
                x = y = 0
            elif reference.file_id in sprites:
                sprite = dict(sprites[reference.file_id])
                x, y, width, height = (
                    round(float(sprite["rect"][name])) for name in ("x", "y", "width", "height")
                )
            else:
                raise fault(path, f"it has no sprite with the id {reference.file_id}")
            drawn = (sprite.get("physicsShape") if for_physics else None) or sprite.get("outline")
            is_tight = int(importer.get("spriteMeshType", 1)) and min(width, height) >= _MIN_TIGHT_SIZE
            if drawn:
                outline = shapely.affinity.translate(region_of(drawn), width / 2, height / 2)
            elif for_physics or is_tight:
                margin = 0 if for_physics else float(importer.get("spriteExtrude", 1))
                outline = _traced(self._opacity(path)[y : y + height, x : x + width], margin)
            else:
                outline = shapely.box(0, 0, width, height)
            alignment = int(sprite.get("alignment", 0))
            pivot = _PIVOTS[alignment] if alignment < len(_PIVOTS) else _xy(sprite["pivot"])
            pixels = float(importer.get("spritePixelsToUnits", 100))
            return shapely.transform(
                outline, lambda points: (points - np.multiply(pivot, (width, height))) / pixels
            )

    def _read_importer(self, path: Path) -> tuple[Mapping[str, Any], dict[int, Mapping[str, Any]]]:
        """Returns a picture's import settings, and those of each of its sprites by file id."""
        meta = self._project.meta_of(path)
        importer = section(Fields("\n" + read_text(meta), meta, 1), "TextureImporter") if meta else {}
        if not importer:
            raise fault(path, "only the sprites of plain pictures are read")
        sheet = entries(section(importer, "spriteSheet"), "sprites")
        by_name = {sprite["name"]: sprite for sprite in sheet}
        names = dict(importer.get("fileIDToRecycleName") or {})
        for entry in entries(importer, "internalIDToNameTable"):
            names |= dict.fromkeys(entry["first"].values(), entry["second"])
        sprites = {int(file_id): by_name[name] for file_id, name in names.items() if name in by_name}
        return importer, sprites | {int(sprite.get("internalID", 0)): sprite for sprite in sheet}


def region_of(rings: Any) -> Any:
    """Returns the region that lies inside an odd number of the rings, each of which is a list of {x, y}."""
    region: Any = shapely.Polygon()
    for ring in rings:
        if len(ring or ()) >= 3:
            inside = shapely.make_valid(
                shapely.Polygon(map(_xy, ring)), method="structure", keep_collapsed=False
            )
            region = region.symmetric_difference(inside)
    return region


def _xy(point: Any) -> tuple[float, float]:
    return float((point or {}).get("x", 0)), float((point or {}).get("y", 0))


def _opacity(path: Path) -> Any:
    """Returns which pixels are not fully transparent, from the bottom row up."""
    return read_pixels(path)[::-1, :, 3] > 0


def _traced(is_opaque: Any, margin: float) -> Any:
    """Returns the outline of the opaque pixels, grown by a margin but kept within the picture."""
    outline = shapely.union_all(cell_boxes(is_opaque)).buffer(margin, join_style="mitre").simplify(0.75)
    return outline.intersection(shapely.box(0, 0, *is_opaque.shape[::-1]))
