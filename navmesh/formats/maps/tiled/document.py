"""Parses Tiled's files. XML is converted to the structure of Tiled's JSON, so that the other modules know only that."""

import base64
import sys
import zlib
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from navmesh.formats.documents import parse_json, parse_xml
from navmesh.formats.maps.marks import Description, lower_keys
from navmesh.formats.reading import Limit, expecting, fault, quoted, read_text
from navmesh.support import checks
from navmesh.support.arrays import Ints

_LAYER_TYPES = {
    "layer": "tilelayer",
    "objectgroup": "objectgroup",
    "group": "group",
    "imagelayer": "imagelayer",
}
# The JSON list that each repeated XML tag goes into.
_LISTS = {
    "tileset": "tilesets",
    "tile": "tiles",
    "object": "objects",
    "terrain": "terrains",
    "wangset": "wangsets",
    "wangtile": "wangtiles",
    "wangcolor": "colors",
    "wangcornercolor": "cornercolors",
    "wangedgecolor": "edgecolors",
}
_WHOLE_NUMBERS = ("id", "gid", "firstgid", "tileid")
_NUMBERS = (
    "x", "y", "width", "height", "tilewidth", "tileheight", "offsetx", "offsety", "rotation", "hexsidelength",
)  # fmt: skip


def read_document(path: Path) -> Any:
    """Returns a map, a tileset or a template, in the structure of Tiled's JSON."""
    text = read_text(path)
    if not text.lstrip().startswith("<"):
        return parse_json(text, path)
    with expecting(path, "Tiled data"):
        return _from_xml(parse_xml(text, path))


def describe(item: Any, kind: str) -> Description:
    """Returns the names and properties of a layer, object, tile or terrain."""
    keys = ("name", "class") if kind in ("layer", "terrain") else ("name", "class", "type")
    names = [str(item[key]) for key in keys if item.get(key)]
    return Description(
        names, lower_keys(properties_of(item)), f"{kind} {quoted(item.get('name') or item.get('id'))}"
    )


def properties_of(item: Any) -> dict[str, Any]:
    """Returns the custom properties by name. They are a list, or a dict in JSON from before Tiled 1.2."""
    listed = item.get("properties") or {}
    return listed if isinstance(listed, dict) else {each["name"]: each.get("value") for each in listed}


def tile_ids(block: Any, layer: Any, path: Path) -> Ints:
    """Returns the (height, width) global tile ids of a layer or of one of its chunks, with their flip flags."""
    width, height = (
        int(checks.number(block[side], f"a layer's {side}", minimum=0)) for side in ("width", "height")
    )
    Limit.GRID_CELLS.check(path, width * height)
    data, name = block["data"], quoted(layer.get("name", ""))
    if isinstance(data, str) and layer.get("encoding") == "base64":
        content = base64.b64decode(data)
        if compression := layer.get("compression"):
            unpacker, failure = _unpacker(compression, path)
            try:
                content = unpacker.decompress(content, 4 * width * height + 4)  # no more than the layer holds
            except failure as error:
                raise fault(path, f"the data of layer {name} is damaged: {error}") from None
            if not unpacker.eof:
                raise fault(path, f"the data of layer {name} is cut short, or too long for its size")
        ids = np.frombuffer(content, "<u4").astype(np.int64)
    else:
        ids = np.array(data.replace(",", " ").split() if isinstance(data, str) else data, np.int64)
    if ids.shape != (width * height,) or (ids >> 32).any():
        raise fault(
            path, f"layer {name} must hold {width} × {height} tile ids, but holds {ids.size:,} values"
        )
    return ids.reshape(height, width)


def _unpacker(method: Any, path: Path) -> tuple[Any, type[Exception]]:
    """Returns a decompressor, and the exception that it raises for damaged data."""
    if method in ("zlib", "gzip"):
        return zlib.decompressobj(zlib.MAX_WBITS | 32), zlib.error  # either header is accepted
    if method != "zstd":
        raise fault(path, f"{quoted(method)} compression cannot be read: save the layers as CSV or zlib")
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd
    return zstd.ZstdDecompressor(), zstd.ZstdError


def _from_xml(element: Element) -> dict[str, Any]:
    """Returns an element and its children as Tiled's JSON would have them."""
    fields: dict[str, Any] = {
        key: int(value) if key in _WHOLE_NUMBERS else float(value) if key in _NUMBERS else value
        for key, value in element.attrib.items()
    }
    for child in element:
        if child.tag == "properties":
            fields["properties"] = [
                {"name": item.get("name"), "value": item.get("value", item.text)} for item in child
            ]
        elif child.tag == "data":
            fields |= _data_from_xml(child)
        elif child.tag in ("polygon", "polyline"):
            pairs = (pair.split(",") for pair in child.attrib["points"].split())
            fields[child.tag] = [{"x": float(x), "y": float(y)} for x, y in pairs]
        elif child.tag in ("ellipse", "capsule", "point", "text"):
            fields[child.tag] = True
        elif element.tag in ("tile", "template") or child.tag in ("tileoffset", "image", "grid"):
            fields[child.tag] = _from_xml(child)
        elif child.tag in ("terraintypes", "wangsets"):
            fields |= _from_xml(child)
        elif child.tag in _LAYER_TYPES:
            fields.setdefault("layers", []).append({**_from_xml(child), "type": _LAYER_TYPES[child.tag]})
        elif child.tag in _LISTS:
            fields.setdefault(_LISTS[child.tag], []).append(_from_xml(child))
    if isinstance(image := fields.get("image"), dict):
        fields |= {f"image{side}": image[side] for side in ("width", "height") if side in image}
        fields["image"] = image.get("source")
    return fields


def _data_from_xml(data: Element) -> dict[str, Any]:
    """Returns the fields that a <data> element gives its layer. An infinite map has its data in chunks."""

    def content(holder: Element) -> Any:
        if data.get("encoding"):
            return holder.text or ""
        return [int(tile.get("gid", 0)) for tile in holder]

    chunks = [
        {key: float(value) for key, value in chunk.attrib.items()} | {"data": content(chunk)}
        for chunk in data.findall("chunk")
    ]
    return {**data.attrib, "chunks": chunks} if chunks else {**data.attrib, "data": content(data)}
