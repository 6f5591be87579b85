"""Reads the meshes of a SpeedTree 7 model. An .spm file has the modeller's document, gzipped, and then the built
tree.
"""

import struct
import zlib
from pathlib import Path

import numpy as np

from navmesh.formats.models.parts import Model, ModelNode, Part, placed
from navmesh.formats.reading import Limit, expecting, fault, read_bytes
from navmesh.formats.unity.container import Cursor
from navmesh.support import checks

_MARK = b"SRT 07.0.0"
_STRINGS_START = 1440  # after the extents, the distances of the levels of detail, and the wind
# Whether a vertex has the corner of a leaf card, where its three numbers are, and the vertex's size.
_RENDER_STATE = struct.Struct("<519xB7x3B170xI16x")
_ABSENT = 255
_LEVEL = struct.Struct("<I8xI8x")  # draw calls and bones
_DRAW_CALL = struct.Struct("<8xII8xI?11x")  # render state, vertices, indices, and whether those have 32 bits
_MIRROR = np.diag([-1.0, 1, 1, 1])  # it is stored in Unity's axes, and other models are not


def read_speedtree(path: Path) -> Model:
    """Returns a model with a node for each level of detail. The billboard is left out, as in a bake."""
    with expecting(path, "SpeedTree data"):
        document = zlib.decompressobj(zlib.MAX_WBITS | 16)
        document.decompress(read_bytes(path), Limit.UNPACKED_BYTES.maximum)
        if not document.unused_data.startswith(_MARK):
            raise fault(path, "it holds no built tree of SpeedTree 7: export it as FBX")
        cursor = Cursor(document.unused_data, path, _STRINGS_START)
        _skip_to_render_states(cursor)
        count, *passes, _ = cursor.unpack("4I")
        # Each pass has the states again, and the billboard has one of its own.
        states = cursor.take(_RENDER_STATE.size * (count + 1) * (1 + sum(passes)))
        layouts = list(_RENDER_STATE.iter_unpack(states))
        levels = []
        for calls, bones in _LEVEL.iter_unpack(cursor.items(_LEVEL.size)):
            levels.append(list(_DRAW_CALL.iter_unpack(cursor.take(calls * _DRAW_CALL.size))))
            cursor.take(48 * bones)
        meshes = [[_read_part(cursor, layouts[state], *sizes) for state, *sizes in calls] for calls in levels]
        return Model(
            [
                ModelNode(f"{path.stem}_LOD{level}", np.eye(4), [], parts.copy)
                for level, parts in enumerate(meshes)
            ]
        )


def _skip_to_render_states(cursor: Cursor) -> None:
    cursor.take(sum(size for (size,) in struct.iter_unpack("<4xI", cursor.items(8))))  # strings
    cursor.items(36)  # collision shapes
    cursor.take(12)
    cursor.items(17)  # upright billboards
    corners, indices = cursor.unpack("2I")  # their outline
    cursor.take(8 * corners + 2 * indices)
    cursor.align()
    cursor.take(84 + 20)  # the level billboard, and the user's own strings


def _read_part(
    cursor: Cursor, layout: tuple[int, ...], vertex_count: int, index_count: int, is_wide: bool
) -> Part:
    """Reads the vertices and the triangles of one draw call. `layout` is its unpacked _RENDER_STATE."""
    card, *offsets, stride = layout
    numbers = np.frombuffer(cursor.take(vertex_count * stride), "<f4").reshape(vertex_count, -1)
    # A leaf that turns to the camera is stored as its centre, and an offset for each corner.
    vertices = numbers[:, :3] + (0 if card == _ABSENT else numbers[:, np.array(offsets) // 4])
    kind = np.dtype("<u4" if is_wide else "<u2")
    indices = np.frombuffer(cursor.take(index_count * kind.itemsize), kind).reshape(-1, 3)
    cursor.align()
    part = Part(
        checks.coordinates(vertices, "a vertex"), checks.indices(indices, "a tree's faces", vertex_count)
    )
    return placed(part, _MIRROR)
