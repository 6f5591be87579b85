"""The panel's text, as HTML. Names and messages may come from a file, so all are escaped."""

from collections.abc import Iterable
from html import escape

from navmesh.api.results import PathStatus
from navmesh.errors import NavMeshError
from navmesh.playground.layout import GAP_COLOUR, movable_surfaces
from navmesh.playground.picture import METHOD_COLOURS, Picture
from navmesh.playground.sandbox import Sandbox
from navmesh.plot import style
from navmesh.support.words import counted

# Over the scene, so that it shows however far the panel is scrolled.
_ALERT = (
    "position:fixed;left:0;bottom:0.5em;max-width:min(36em,45vw);z-index:1000;font-size:0.9em;"
    "color:#8f1d00;background:#fde9e2;padding:0.6em;border-radius:4px;pointer-events:none"
)
_NODES = (
    "Nodes differ, so compare the times: unity and astar count portals, shortest counts intervals of edges, and over "
    "unequal costs the last two count wavefronts. Measuring landmarks beforehand is not counted."
)


def status(tool: str, hint: str, work: str | None) -> str:
    """What the next click does, or the work that it would wait for."""
    words = f"<i>{escape(work)}…</i>" if work else f"<b>{escape(tool)}</b>: {escape(hint)}"
    return _block("status", [words])


def failure(error: Exception | None) -> str:
    """An error. One that is not ours is a fault in the program, and shows its type."""
    if error is None:
        return ""
    words = str(error) if isinstance(error, NavMeshError) else f"{type(error).__name__}: {error}"
    return _block("error", [escape(words)], _ALERT)


def advice(rules: Iterable[str]) -> str:
    """Warnings about the settings."""
    return _block("advice", map(escape, rules), "color:#7a5200")


def summary(picture: Picture) -> str:
    """What the mesh has, and what the colours mean."""
    sandbox, mesh, lines = picture.sandbox, picture.sandbox.built, []
    if mesh is not None:
        counts = {"triangle": mesh.triangle_count, "island": mesh.island_count, "link": len(mesh.links)}
        built = f", built in {duration(sandbox.build_seconds)}" if sandbox.level.settings else ""
        counts |= {"tile": len(mesh.tiles) * (len(mesh.tiles) > 1), "surface": len(movable_surfaces(mesh))}
        listed = [
            counted(count, noun) for noun, count in counts.items() if count or noun not in ("tile", "surface")
        ]
        lines.append(", ".join(listed) + built)
        if closed := sum(not link.is_open for link in mesh.links):
            lines.append(
                _swatch(
                    style.GREY, f"{counted(closed, 'closed link')}: switched off, or an end has no ground"
                )
            )
        if gaps := picture.gaps:
            lines += [
                _swatch(GAP_COLOUR, f"{counted(len(gaps), 'seam')} did not join"),
                escape(gaps[0].reason),
            ]
    lines.append(" ".join(_swatch(colour, words) for words, colour in picture.legend.items()))
    if not picture.shows_mesh:
        lines.append("The tools work on the last two stages.")
    if picture.window is not None:
        lines.append("The level is large, so this is a part of it. Click to see another.")
    return _block("summary", lines)


def routes(sandbox: Sandbox) -> str:
    """A table of each method's path, and why a path is not complete."""
    found = sandbox.routes()
    if not found:
        return ""
    rows = [["method", "length", "cost", "nodes", "time"]]
    for method, (path, seconds) in found.items():
        sizes = [
            "–" if path.status == PathStatus.INVALID else f"{size:,.3f}" for size in (path.length, path.cost)
        ]
        rows.append(
            [_swatch(METHOD_COLOURS[method], method), *sizes, f"{path.expanded:,}", duration(seconds)]
        )
    cells = "".join(
        f"<tr><td align=left>{first}</td>{''.join(f'<td>{cell}</td>' for cell in rest)}</tr>"
        for first, *rest in rows
    )
    reasons = {f"{path.status.name.title()}: {path.reason}." for path, _ in found.values() if path.reason}
    table = f'<table style="width:100%;text-align:right;font-variant-numeric:tabular-nums">{cells}</table>'
    return _block("routes", [table, *map(escape, sorted(reasons)), f"<small>{escape(_NODES)}</small>"])


def agents(sandbox: Sandbox) -> str:
    """How the agents are getting on."""
    found = sandbox.agents
    if len(found.ids) == 0:
        return ""
    lines = [f"{counted(len(found.ids), 'agent')}, {found.arrived:,} arrived"]
    lines[0] += f", {found.cut_off:,} cannot reach the goal" * bool(found.cut_off)
    lines += [escape(f"{count:,} stopped: {reason}.") for reason, count in found.reasons]
    if chosen := found.chosen:
        figures = ", ".join(f"{name} {value:.3g}" for name, value in chosen.figures.items())
        lines.append(f"<b>{escape(chosen.name)}</b>: {escape(chosen.state)}; {figures}")
    return _block("agents", lines)


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _swatch(colour: str, words: str) -> str:
    square = f"display:inline-block;width:0.8em;height:0.8em;margin-right:0.3em;background:{colour}"
    return f'<span style="white-space:nowrap;margin-right:0.4em"><span style="{square}"></span>{escape(words)}</span>'


def _block(name: str, lines: Iterable[str], css: str = "") -> str:
    body = "".join(f"<div>{line}</div>" for line in lines)
    css = f"margin:0 0.8em 0.6em;font-size:0.8em;overflow-wrap:anywhere;{css}"
    return body and f'<div id="navmesh-{name}" style="{css}">{body}</div>'
