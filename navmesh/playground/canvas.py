"""Showing figures as the nodes of a viser scene."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from navmesh.playground.figures import Copies, Faces, Figure, Lines
from navmesh.playground.space import SCENE_SPAN, Space

FIELD_OF_VIEW = math.radians(35)
_PLAIN = {"side": "double", "cast_shadow": False, "receive_shadow": False}


class Canvas:
    """Keeps a scene's nodes in step with layers of figures. `on_drag(owner, event)` must not block."""

    def __init__(self, server: Any, space: Space, is_flat: bool, on_drag: Callable[[Any, Any], None]) -> None:
        self._server, self._scene, self._on_drag = server, server.scene, on_drag
        self._layers: dict[str, dict[str, tuple[Figure, Any]]] = {}
        self._scene.configure_environment_map(None)
        self._scene.configure_default_lights(enabled=False, cast_shadow=False)
        self._scene.add_light_ambient("/lights/sky", intensity=1.5)
        self._scene.add_light_directional("/lights/sun", intensity=1.9, position=(-2, -4, 8))
        camera = server.initial_camera
        camera.fov, camera.near, camera.far = FIELD_OF_VIEW, SCENE_SPAN / 200, SCENE_SPAN * 50
        camera.position, camera.look_at = _viewpoint(space, is_flat), (0, 0, 0)

    def show(self, layer: str, figures: dict[str, Figure]) -> None:
        """Replaces a layer's figures."""
        old, new = self._layers.get(layer, {}), {}
        with self._server.atomic():
            for name, figure in figures.items():
                if _is_empty(figure):
                    continue
                node: Any
                before, node = old.pop(name) if name in old else (None, None)
                if isinstance(before, Copies) and isinstance(figure, Copies) and _are_alike(before, figure):
                    # A new node would end a drag.
                    if not np.array_equal(before.corners, figure.corners):
                        node.vertices = figure.corners.reshape(-1, 3).astype(np.float32)
                    node.batched_positions = figure.positions.astype(np.float32)
                else:
                    node = self._add(f"/{layer}/{name}", figure)
                new[name] = figure, node
            for _, node in old.values():
                node.remove()
        self._layers[layer] = new

    def _add(self, name: str, figure: Figure) -> Any:
        colour = tuple(bytes.fromhex(figure.colour[1:]))
        if isinstance(figure, Lines):
            return self._scene.add_line_segments(
                name, figure.segments, colour, thickness=figure.width, thickness_units="screen"
            )
        vertices = figure.corners.reshape(-1, 3).astype(np.float32)
        faces = np.arange(len(vertices), dtype=np.uint32).reshape(-1, 3)
        if isinstance(figure, Faces):
            return self._scene.add_mesh_simple(
                name,
                vertices,
                faces,
                color=colour,
                wireframe=figure.wire,
                flat_shading=not figure.wire,
                **_PLAIN,
            )
        upright = np.tile((1.0, 0, 0, 0), (len(figure.positions), 1))
        node = self._scene.add_batched_meshes_simple(
            name,
            vertices,
            faces,
            upright,
            figure.positions,
            batched_colors=_linear(colour),
            lod="off",
            flat_shading=True,
            **_PLAIN,
        )
        if figure.owner is not None:

            @node.on_drag
            async def _(event: Any) -> None:  # a coroutine, so that events keep their order
                self._on_drag(figure.owner, event)

        return node


def _linear(colour: tuple[int, ...]) -> tuple[int, ...]:
    """Converts sRGB to linear light, which viser expects of batched meshes and of nothing else."""
    return tuple(round(255 * (part / 255) ** 2.2) for part in colour)


def _is_empty(figure: Figure) -> bool:
    if isinstance(figure, Copies):
        return len(figure.positions) == 0
    return len(figure.segments if isinstance(figure, Lines) else figure.corners) == 0


def _are_alike(before: Copies, after: Copies) -> bool:
    """Whether the node that shows one can be changed to show the other."""
    return (
        before.owner is after.owner
        and before.colour == after.colour
        and before.positions.shape == after.positions.shape
        and before.corners.shape == after.corners.shape
    )


def _viewpoint(space: Space, is_flat: bool) -> tuple[float, ...]:
    """Returns a place from which the whole level fits a square view: straight above in 2D, and aslant in 3D."""
    if is_flat:
        return 0, -1e-3, 0.55 * space.extent.max() / math.tan(FIELD_OF_VIEW / 2)
    direction = np.array((0.4, -0.6, 0.85))
    return tuple(direction / np.linalg.norm(direction) * 0.5 * SCENE_SPAN / math.tan(FIELD_OF_VIEW / 2))
