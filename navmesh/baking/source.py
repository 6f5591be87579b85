"""`Source`: one object of a 3D level."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from navmesh.errors import InvalidInputError
from navmesh.geometry.areas import area_index
from navmesh.support import checks


@dataclass(frozen=True, eq=False, repr=False)
class Source:
    """One object of a level, with how it is baked.

    Attributes:
        geometry: `(vertices, faces)` in world units, a trimesh mesh or scene, a file, or a list of those.
            A face is walkable from the side that `cross(b - a, c - a)` points to.
        area: The area of its walkable faces. `NOT_WALKABLE` objects block, and carry no mesh. Any area
            but 0 replaces those of the objects inside `geometry`.
        generate_links: Whether drops and jumps may start on it.
        transform: A 4×4 matrix for column vectors, as in trimesh. A mirror leaves floors facing up.
        name: A label, for messages.
    """

    geometry: Any
    _: KW_ONLY
    area: int = 0
    generate_links: bool = True
    transform: Any = None
    name: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "area", area_index(self.area))
        object.__setattr__(self, "generate_links", checks.flag(self.generate_links, "generate_links"))
        if self.transform is not None:
            object.__setattr__(self, "transform", _affine_matrix(self.transform))
        if self.name is not None and not isinstance(self.name, str):
            raise InvalidInputError(f"name must be text, not {type(self.name).__name__}")

    def __repr__(self) -> str:
        label = type(self.geometry).__name__ if self.name is None else repr(self.name)
        return f"Source({label}, area={self.area}, generate_links={self.generate_links})"


def _affine_matrix(value: Any) -> Any:
    matrix = checks.coordinates(value, "transform")
    if matrix.shape != (4, 4):
        raise InvalidInputError(f"transform must be a 4×4 matrix, but has shape {matrix.shape}")
    if not np.allclose(matrix[3], (0, 0, 0, 1)):
        raise InvalidInputError(
            "transform's last row must be (0, 0, 0, 1), with the translation in the last column: "
            "transpose a matrix that is meant for row vectors"
        )
    matrix.flags.writeable = False
    return matrix
