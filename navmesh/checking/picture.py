"""A picture of a check's findings."""

from collections.abc import Sequence
from typing import Any

from matplotlib.lines import Line2D

from navmesh.api.navmesh import NavMesh
from navmesh.checking.findings import SceneFinding
from navmesh.plot.mesh import ground_view, mark_points, plot_mesh
from navmesh.plot.style import BLUE, GREEN, ORANGE, PURPLE, VERMILION, legend_below

_STYLES = {
    "stale": (VERMILION, "s", "the saved bake is stale"),
    "unknown": (ORANGE, "s", "cannot tell"),
    "reachable": (GREEN, "o", "within reach"),
    "on_mesh": (BLUE, "o", "on the mesh"),
    "off_mesh": (PURPLE, "X", "off the mesh"),
    "unreachable": (VERMILION, "X", "out of reach"),
}
_MOST_DOTS = 20_000  # for one place


def plot_findings(mesh: NavMesh, findings: Sequence[SceneFinding], ax: Any) -> Any:
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.figure(layout="constrained").add_subplot()
    plot_mesh(mesh.calculate_triangulation(), up=mesh.up, ax=ax, links=mesh._link_ends(), plain=True)
    shown = set()
    # Faults are drawn last, so that nothing hides them.
    for finding in sorted(findings, key=lambda each: each.kind not in ("reachable", "on_mesh")):
        if finding.position is None:
            continue
        color, marker, _ = _STYLES[finding.kind]
        shown.add(finding.kind)
        if finding._points is not None:
            dots = ground_view(finding._points[:_MOST_DOTS], mesh.up)
            ax.plot(*dots.T, ".", color=color, markersize=2, alpha=0.4, rasterized=True)
        if finding._path is not None:
            ax.plot(*ground_view(finding._path.corners, mesh.up).T, color=color, linewidth=1, alpha=0.8)
        mark_points(
            ax,
            ground_view(finding.position[None], mesh.up),
            [finding._label],
            color=color,
            marker=marker,
        )
    handles = [
        Line2D([], [], color=color, marker=marker, linestyle="", label=label)
        for kind, (color, marker, label) in _STYLES.items()
        if kind in shown
    ]
    if handles:
        legend_below(ax, handles)
    return ax
