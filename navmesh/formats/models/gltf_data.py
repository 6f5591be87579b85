"""Decodes the arrays of a glTF file: buffers, views, accessors, and Draco and meshopt streams."""

import base64
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from navmesh.errors import MissingDependencyError
from navmesh.formats.reading import Limit, beside, fault, quoted, read_bytes
from navmesh.support import checks
from navmesh.support.arrays import Ints

DRACO = "KHR_draco_mesh_compression"
MESHOPT = ("EXT_meshopt_compression", "KHR_meshopt_compression")
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class GltfData:
    """A parsed document, with the binary chunk of a GLB file if there is one."""

    def __init__(self, document: Any, binary: bytes | None, path: Path) -> None:
        self.document, self.binary, self.path = document, binary, path
        self.buffers: dict[int, bytes] = {}
        self.decoded_views: dict[int, bytes] = {}
        self.unpacked = 0

    def item(self, table: str, index: Any) -> Any:
        """Returns an entry of one of the document's lists."""
        items = self.document.get(table, ())
        if type(index) is not int or not 0 <= index < len(items):
            raise fault(self.path, f"there is no item {quoted(index)} in {table!r}")
        return items[index]

    def primitive(self, primitive: Any, wanted: tuple[str, ...]) -> tuple[dict[str, Any], Ints, bool]:
        """Returns a primitive's attributes, its indices, and whether Draco made those a triangle list.

        Only the attributes whose names start with one of `wanted` are read.
        """
        accessors = {
            name: index for name, index in primitive["attributes"].items() if name.startswith(wanted)
        }
        compressed = primitive.get("extensions", {}).get(DRACO)
        # A file may hold plain data too, for readers without Draco.
        if compressed and "bufferView" not in self.item("accessors", accessors["POSITION"]):
            attributes, indices = self._decompress(compressed, accessors)
            plain = {
                name: self.accessor(index) for name, index in accessors.items() if name not in attributes
            }
            return attributes | plain, indices, True
        attributes = {name: self.accessor(index) for name, index in accessors.items()}
        if "indices" in primitive:
            return attributes, self.accessor(primitive["indices"]).ravel(), False
        return attributes, np.arange(len(attributes["POSITION"])), False

    def accessor(self, index: int, *, may_be_zeros: bool = False) -> Any:
        """Returns an accessor's rows. One with no data holds zeros, which only a morph target can mean."""
        accessor = self.item("accessors", index)
        kind, width = np.dtype(_COMPONENTS[accessor["componentType"]]), _WIDTHS[accessor["type"]]
        count = checks.integer(accessor["count"], "an accessor's count", minimum=0)
        self._count(count * width * kind.itemsize)
        if "bufferView" in accessor:
            values = self._rows(accessor, count, width, kind)
        elif "sparse" in accessor or may_be_zeros:
            Limit.TRIANGLES.check(self.path, count, "values in a sparse accessor")
            values = np.zeros((count, width), kind)
        else:
            raise fault(self.path, f"accessor {index} has no data")
        if sparse := accessor.get("sparse"):
            index_kind = np.dtype(_COMPONENTS[sparse["indices"]["componentType"]])
            changed = self._rows(sparse["indices"], sparse["count"], 1, index_kind).ravel()
            values = values.copy()
            values[changed] = self._rows(sparse["values"], sparse["count"], width, kind)
        return _normalized(values, accessor)

    def _decompress(self, compressed: Any, accessors: dict[str, int]) -> tuple[dict[str, Any], Ints]:
        """Returns the attributes that a Draco stream holds, of those in `accessors`, and its indices."""
        try:
            import DracoPy
        except ImportError:
            raise self._no_decoder("Draco") from None
        try:
            mesh = DracoPy.decode(bytes(self._view(compressed["bufferView"])))
        except (DracoPy.FileTypeException, ValueError, MemoryError) as error:
            raise fault(self.path, f"its Draco data is damaged: {error}") from None
        attributes = {
            name: _normalized(
                mesh.get_attribute_by_unique_id(number)["data"], self.item("accessors", accessors[name])
            )
            for name, number in compressed["attributes"].items()
            if name in accessors
        }
        indices = np.ravel(getattr(mesh, "faces", ()))
        self._count(indices.nbytes + sum(values.nbytes for values in attributes.values()))
        return attributes, indices

    def _count(self, size: int) -> None:
        """Counts unpacked bytes against their limit."""
        self.unpacked += size
        Limit.UNPACKED_BYTES.check(self.path, self.unpacked)

    def _rows(self, source: Any, count: int, width: int, kind: np.dtype[Any]) -> Any:
        """Returns a (count, width) view of the buffer that an accessor or a sparse block refers to."""
        content, offset = self._view(source["bufferView"]), _size(source, "byteOffset")
        stride = _size(self.item("bufferViews", source["bufferView"]), "byteStride")
        stride = stride or width * kind.itemsize
        if offset + (count - 1) * stride + width * kind.itemsize > len(content):
            raise fault(self.path, "an accessor reaches past the end of its buffer: is a file cut short?")
        return np.ndarray((count, width), kind, content, offset, (stride, kind.itemsize))

    def _view(self, index: int) -> memoryview:
        """Returns the bytes of a buffer view, decoded if meshopt compressed them."""
        view = self.item("bufferViews", index)
        streams = [view["extensions"][name] for name in MESHOPT if name in view.get("extensions", ())]
        # A file may hold plain data too, for readers without meshopt.
        if not streams or _is_plain(self.item("buffers", view["buffer"])):
            return self._stored(view)
        if index not in self.decoded_views:
            self.decoded_views[index] = self._decode_meshopt(streams[0])
        return memoryview(self.decoded_views[index])

    def _stored(self, view: Any) -> memoryview:
        start = _size(view, "byteOffset")
        return memoryview(self._buffer(view["buffer"]))[start : start + _size(view, "byteLength")]

    def _decode_meshopt(self, stream: Any) -> bytes:
        try:
            import meshopt
        except ImportError:
            raise self._no_decoder("meshopt") from None
        count, stride, content = _size(stream, "count"), _size(stream, "byteStride"), self._stored(stream)
        self._count(count * stride)
        try:
            rows = meshopt.decode_gltf_buffer(content, count, stride, stream["mode"], stream.get("filter"))
        except (ValueError, RuntimeError) as error:
            raise fault(self.path, f"its meshopt data is damaged: {error}") from None
        return rows.tobytes()

    def _no_decoder(self, compression: str) -> MissingDependencyError:
        return MissingDependencyError(
            f"{self.path} is compressed with {compression}: pip install 'navmesh[models]', or export it again "
            "with compression off"
        )

    def _buffer(self, index: int) -> bytes:
        """Returns the bytes of a buffer: the GLB's binary chunk, a data URI, or a file beside this one."""
        buffer = self.item("buffers", index)
        if index not in self.buffers:
            uri = buffer.get("uri")
            if uri is None:
                if self.binary is None or index != 0:
                    raise fault(self.path, f"buffer {index} has no data")
                self.buffers[index] = self.binary
            elif uri.startswith("data:"):
                self.buffers[index] = base64.b64decode(uri.partition(",")[2])
            else:
                literal = beside(self.path, uri)
                self.buffers[index] = read_bytes(
                    literal if literal.exists() else beside(self.path, unquote(uri))
                )
            Limit.FILE_BYTES.check(self.path, sum(map(len, self.buffers.values())), "bytes in buffers")
        return self.buffers[index]


def _is_plain(buffer: Any) -> bool:
    """Returns whether a buffer has data of its own, and is not a fallback that may be absent."""
    return "uri" in buffer and not any(name in buffer.get("extensions", ()) for name in MESHOPT)


def _size(owner: Any, key: str) -> int:
    return checks.integer(owner.get(key, 0), key, minimum=0)


def _normalized(values: Any, accessor: Any) -> Any:
    """Scales integers to the range from -1 or 0 to 1, if the accessor asks for that."""
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    return np.maximum(values / np.iinfo(_COMPONENTS[accessor["componentType"]]).max, -1)
