"""The results of `Scene.check`, and their picture."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from navmesh.api.navmesh import NavMesh
from navmesh.api.results import Path
from navmesh.errors import EmptyMeshError
from navmesh.support.arrays import Floats

ALL_WELL, FAILED, CANNOT_TELL = range(3)
_FAILURES = ("stale", "off_mesh", "unreachable")
_MAX_DOTS = 20_000  # for one region


@dataclass(frozen=True, eq=False)
class SceneFinding:
    """One thing that a check found.

    Attributes:
        kind: For a surface, "fresh", "stale" or "unbaked". For an object, "reachable", "on_mesh", "off_mesh" or
            "unreachable". For either, "unknown" where the check cannot tell.
        name: The surface's name, or the object's path.
        message: What was found and why, in words.
        position: Where, in the world; or None.
        area: The square units of ground that differ, for a place where a bake is stale.
    """

    kind: str
    name: str
    message: str
    position: Floats | None = None
    area: float | None = None
    _points: Floats | None = field(default=None, repr=False)  # of the ground that differs
    _label: str = field(default="", repr=False)
    _path: Path | None = field(default=None, repr=False)

    def __str__(self) -> str:
        return f"{self.kind.replace('_', ' ')}: {self.name}: {self.message}"


@dataclass(frozen=True, eq=False)
class SceneCheck:
    """The result of `Scene.check`. It is true when all is well, so a test can be `assert report, report`.

    Attributes:
        findings: The findings about the saved bakes, and then those about the objects.
    """

    findings: tuple[SceneFinding, ...]
    _mesh: NavMesh | None = field(default=None, repr=False)

    @property
    def status(self) -> int:
        """0 if all is well, 1 if a bake is stale or an object is out of reach, and 2 if it cannot tell."""
        kinds = {finding.kind for finding in self.findings}
        if kinds & set(_FAILURES):
            return FAILED
        return CANNOT_TELL if "unknown" in kinds or kinds <= {"unbaked"} else ALL_WELL

    def plot(self, ax: Any = None) -> Any:
        """Draws the mesh from above with each finding marked and labelled, and returns matplotlib's axes."""
        if self._mesh is None:
            raise EmptyMeshError("the scene has no mesh to draw")
        return _plot_findings(self._mesh, self.findings, ax)

    def __bool__(self) -> bool:
        return self.status == ALL_WELL

    def __str__(self) -> str:
        return "\n".join(map(str, self.findings))

    def __repr__(self) -> str:
        failures = [finding for finding in self.findings if finding.kind in (*_FAILURES, "unknown")]
        return f"<SceneCheck: status {self.status}{''.join(f'; {each}' for each in failures)}>"


def in_words(point: Floats) -> str:
    """Returns a point as text for a message, like (1.5, 0, -3)."""
    return f"({', '.join(f'{value + 0.0:g}' for value in np.round(point, 1).tolist())})"


def _plot_findings(mesh: NavMesh, findings: Sequence[SceneFinding], ax: Any) -> Any:
    """Draws the mesh and the findings that have a position, and returns the axes."""
    from matplotlib.lines import Line2D

    from navmesh.plot.mesh import ground_view, mark_points, plot_mesh
    from navmesh.plot.style import BLUE, GREEN, ORANGE, PURPLE, VERMILION, legend_below

    styles = {
        "stale": (VERMILION, "s", "the saved bake is stale"),
        "unknown": (ORANGE, "s", "cannot tell"),
        "reachable": (GREEN, "o", "within reach"),
        "on_mesh": (BLUE, "o", "on the mesh"),
        "off_mesh": (PURPLE, "X", "off the mesh"),
        "unreachable": (VERMILION, "X", "out of reach"),
    }
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(layout="constrained").add_subplot()
    plot_mesh(mesh.calculate_triangulation(), up=mesh.up, ax=ax, links=mesh._link_ends(), plain=True)
    shown = set()
    # Failures are drawn last, so that nothing hides them.
    for finding in sorted(findings, key=lambda each: each.kind not in ("reachable", "on_mesh")):
        if finding.position is None:
            continue
        color, marker, _ = styles[finding.kind]
        shown.add(finding.kind)
        if finding._points is not None:
            dots = ground_view(finding._points[:_MAX_DOTS], mesh.up)
            ax.plot(*dots.T, ".", color=color, markersize=2, alpha=0.4, rasterized=True)
        if finding._path is not None:
            ax.plot(*ground_view(finding._path.corners, mesh.up).T, color=color, linewidth=1, alpha=0.8)
        position = ground_view(finding.position[None], mesh.up)
        mark_points(ax, position, [finding._label], color=color, marker=marker)
    handles = [
        Line2D([], [], color=color, marker=marker, linestyle="", label=label)
        for kind, (color, marker, label) in styles.items()
        if kind in shown
    ]
    if handles:
        legend_below(ax, handles)
    return ax
