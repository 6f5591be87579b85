"""The panel's text, as HTML. Names and messages may come from a file, so all are escaped."""

import math
from collections.abc import Iterable
from html import escape

from navmesh.api.results import Path, PathStatus
from navmesh.errors import NavMeshError
from navmesh.playground.downloads import FORMATS, Download
from navmesh.playground.picture import CORRIDOR_COLOUR, GAP_COLOUR, METHOD_COLOURS, Picture
from navmesh.playground.sandbox import PinName, Sandbox
from navmesh.plot import style
from navmesh.support.words import counted

# Alerts lie over the scene, so that they show however far the panel is scrolled.
_ALERT = (
    "position:fixed;left:0;bottom:0.5em;max-width:min(36em,45vw);z-index:1000;font-size:0.9em;"
    "color:#8f1d00;background:#fde9e2;padding:0.6em;border-radius:4px;pointer-events:none"
)
_CAUTION = "color:#7a5200"
_PATH_TERMS = {
    "unity": "our model of Unity's search. It may take detours.",
    "astar": "the default. At most 5% over the cheapest way.",
    "shortest": "the cheapest way; within 1% on slopes or mixed costs.",
    "length": "the distance along the ground, in the level's units.",
    "cost": "each part's length times the cost of its area, added up.",
    "nodes": "the steps that the search took. Each method has its own kind.",
    "time": "the best of a few runs. Compare the methods' speed by this.",
}


def status(tool: str, hint: str, work: str | None) -> str:
    """Says what the next click does, or what work it would have to wait for."""
    words = f"<i>{escape(work)}…</i>" if work else f"<b>{escape(tool)}</b>: {escape(hint)}"
    return _block("status", [words])


def alerts(sandbox: Sandbox, errors: Iterable[Exception]) -> str:
    """Says why the mesh does not match the sliders, for as long as that is so, and gives any other errors."""
    lines, failure = [], sandbox.failure
    if failure is not None:
        state = "The mesh shown is the last that baked, and does not match the sliders"
        words = f"{state if sandbox.build else 'There is no mesh'}: {failure}"
        lines.append(f'<div id="navmesh-failure">{escape(words)}</div>')
    # An error that is not ours is a fault in the program, and shows its type.
    messages = {
        str(error) if isinstance(error, NavMeshError) else f"{type(error).__name__}: {error}": None
        for error in errors
        if failure is None or str(error) != str(failure)
    }
    if messages:
        lines.append(f'<div id="navmesh-error">{"<br>".join(map(escape, messages))}</div>')
    return _block("alerts", lines, _ALERT)


def note(name: str, words: str) -> str:
    """Gives a sentence as it is, or nothing if it is empty."""
    return _block(name, [escape(words)] if words else [], _CAUTION)


def warnings(sandbox: Sandbox) -> str:
    """Lists what opening and baking the level warned of, in a box that can be folded away."""
    if not sandbox.warnings:
        return ""
    items, path = "", sandbox.level.path
    for warning in sandbox.warnings:
        first, *problems = (warning.replace(str(path), path.name) if path else warning).split("\n- ")
        items += f"<div>{escape(first)}</div>" + "".join(f"<div>• {escape(each)}</div>" for each in problems)
    box = f'<div style="max-height:9em;overflow:auto">{items}</div>'
    return _block("warnings", [_folder("Warnings", box)], _CAUTION)


def summary(picture: Picture) -> str:
    """Says what the mesh has, what the ground's colours mean, and what is left out of the view."""
    lines = _contents(picture) if picture.sandbox.build else []
    lines.append(" ".join(_swatch(colour, words) for words, colour in picture.legend.items()))
    if picture.hides_roofs:
        lines.append("Roofs are hidden. Tick Roofs, under Show, to see them.")
    if not picture.shows_mesh:
        lines.append("The tools work on the last two stages.")
    if picture.window is not None:
        lines.append("The level is large, so this is a part of it. Click to see another.")
    return _block("summary", lines)


def routes(sandbox: Sandbox) -> str:
    """Gives a table of each method's path, and says why a path does not run from pin to pin."""
    found = sandbox.routes()
    if not found:
        return ""
    rows = [["method", "length", "cost", "nodes", "time"]]
    for method, (path, seconds) in found.items():
        is_invalid = path.status == PathStatus.INVALID
        sizes = ["–" if is_invalid else f"{size:,.3f}" for size in (path.length, path.cost)]
        rows.append(
            [_swatch(METHOD_COLOURS[method], method), *sizes, f"{path.expanded:,}", _duration(seconds)]
        )
    cells = "".join(
        f"<tr><td align=left>{first}</td>{''.join(f'<td>{cell}</td>' for cell in rest)}</tr>"
        for first, *rest in rows
    )
    table = f'<table style="width:100%;text-align:right;font-variant-numeric:tabular-nums">{cells}</table>'
    reasons = {f"{path.status.name.title()}: {path.reason}." for path, _ in found.values() if path.reason}
    notes = [*_missed_ends(sandbox, found["astar"].path), *sorted(reasons)]
    return _block("routes", [table, *(f'<b style="{_CAUTION}">{escape(each)}</b>' for each in notes)])


def path_terms() -> str:
    """Explains each method and each column of the table of paths, in a box that can be folded away."""
    lines = [f"<b>{term}</b>: {escape(words)}" for term, words in _PATH_TERMS.items()]
    lines.append(f"<b>{_swatch(CORRIDOR_COLOUR, 'corridor:')}</b>the triangles that a path passes through.")
    body = "".join(f'<div style="font-size:0.9em">{line}</div>' for line in lines)
    return _block("terms", [_folder("What these mean", body)])


def agents(sandbox: Sandbox) -> str:
    """Says how the agents are getting on."""
    found = sandbox.agents
    if len(found.ids) == 0:
        return ""
    lines = [f"{counted(len(found.ids), 'agent')}, {found.arrived:,} arrived"]
    lines[0] += f", {found.cut_off:,} cannot reach the goal" * bool(found.cut_off)
    if elsewhere := int(found.is_elsewhere.sum()):
        words = f"{elsewhere:,} of another agent type"
        lines.append(_swatch(style.GREY, words + ": choose it to send them" * (not sandbox.users_crowd)))
    lines += [escape(f"{count:,} stopped: {reason}.") for reason, count in found.reasons]
    if chosen := found.chosen:
        figures = ", ".join(f"{name} {value:.3g}" for name, value in chosen.figures.items())
        lines.append(f"<b>{escape(chosen.name)}</b>: {escape(chosen.state)}; {figures}")
    return _block("agents", lines)


def destination(sandbox: Sandbox) -> str:
    """Says why the agents cannot stand where they were sent, if that is so."""
    cause = _why_off_mesh(sandbox, "destination") if "destination" in sandbox.pins else ""
    return note("destination", cause and f"{cause}, so the agents stop beside it.")


def saving(suffix: str, saved: Download | None = None) -> str:
    """Says what a format is for and, once the mesh has been saved in it, what that file has lost."""
    lines = [escape(FORMATS[suffix]), "No format keeps the path or the agents."]
    if saved is not None:
        lines.append(f"<b>Saved {escape(saved.name)}.</b>")
        lines += [escape(f"{warning[:1].upper()}{warning[1:]}.") for warning in saved.warnings]
        lines.append(
            "When it is opened here again:" if saved.losses else "It opens here again with nothing lost."
        )
        lines += [f"• {escape(loss)}" for loss in saved.losses]
    return _block("saving", lines)


def _contents(picture: Picture) -> list[str]:
    sandbox, mesh = picture.sandbox, picture.sandbox.mesh
    counts = {"triangle": mesh.triangle_count, "island": mesh.island_count, "link": len(mesh.links)}
    if len(mesh.tiles) > 1:
        counts["tile"] = len(mesh.tiles)
    if surfaces := sandbox.ground.movable_surfaces:
        counts["surface"] = len(surfaces)
    lines = [", ".join(counted(count, noun) for noun, count in counts.items())]
    if sandbox.level.settings and sandbox.build:
        lines[0] += f", built in {_duration(sandbox.build.seconds)}"
    if surfaces and picture.look.tiles:
        lines.append(_swatch(style.LINK, "Drag a surface by its handle."))
    if closed := sum(not link.is_open for link in mesh.links):
        lines.append(
            _swatch(style.GREY, f"{counted(closed, 'closed link')}: switched off, or an end has no ground")
        )
    if gaps := picture.gaps:
        lines += [_swatch(GAP_COLOUR, f"{counted(len(gaps), 'seam')} did not join"), escape(gaps[0].reason)]
    return lines


def _missed_ends(sandbox: Sandbox, path: Path) -> list[str]:
    """Says which pins are off the mesh. A path snaps its ends, so it is complete although it misses them."""
    notes = []
    ends: list[tuple[PinName, str, int]] = [("start", "begins", 0), ("goal", "ends", -1)]
    for name, verb, corner in ends:
        if cause := _why_off_mesh(sandbox, name):
            if path.status == PathStatus.COMPLETE or (name == "start" and path.status == PathStatus.PARTIAL):
                distance = math.dist(path.corners[corner], sandbox.pins[name].position)
                cause += f", so the path {verb} beside it, {distance:.3g} away"
            notes.append(f"{cause}.")
    return notes


def _why_off_mesh(sandbox: Sandbox, name: PinName) -> str:
    """Says why a pin is off the mesh, or nothing if it is on it."""
    point = sandbox.pins[name].position
    if sandbox.mesh.contains(point) or sandbox.mesh.sample_position(point, sandbox.level.span * 1e-6):
        return ""
    if sandbox.mesh.obstacles and sandbox.ground.lies_under(point):
        return f"An obstacle covers the {name}"
    return f"The mesh does not reach the {name}"


def _duration(seconds: float) -> str:
    """Writes a time in the unit that suits it."""
    if seconds < 0.001:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.1f} s"


def _swatch(colour: str, words: str) -> str:
    square = f"display:inline-block;width:0.8em;height:0.8em;margin-right:0.3em;background:{colour}"
    return f'<span style="white-space:nowrap;margin-right:0.4em"><span style="{square}"></span>{escape(words)}</span>'


def _folder(title: str, body: str) -> str:
    return f'<details open><summary style="cursor:pointer">{title}</summary>{body}</details>'


def _block(name: str, lines: Iterable[str], css: str = "") -> str:
    """Wraps lines of HTML in an element with the id navmesh-<name>. With no lines, there is no element."""
    body = "".join(f"<div>{line}</div>" for line in lines)
    css = f"margin:0 0.8em 0.6em;font-size:0.8em;overflow-wrap:anywhere;{css}"
    return body and f'<div id="navmesh-{name}" style="{css}">{body}</div>'
