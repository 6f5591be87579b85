"""Writing the study's figures into docs/pros-and-cons.md, each between `<!-- name -->` and `<!-- end -->`."""

import os
import re
import textwrap
from pathlib import Path

from navmesh.study import run_study
from navmesh.study.experiments.finding import column, percent, pick
from navmesh.study.experiments.grids import Podium
from navmesh.support.words import rough

PAGE = Path(__file__).resolve().parents[1] / "pros-and-cons.md"
PUBLIC_LEVELS = [
    "grids/den520d.map",
    "grids/16room_000.map",
    "grids/random512-10-0.map",
    "grids/Aurora.map",
    "meshes/scene_mp_2p_01.mesh",
    "levels/dungeon.obj",
    "unity/maze_r050/NavMesh.asset",
]


def write_figures(report):
    """Rewrites the page from a report on the built-in levels, and from the public data if NAVMESH_DATA names it."""
    findings = {finding.name: finding for finding in report.findings}
    blocks = {name: bullets(finding.verdicts) for name, finding in findings.items()}
    blocks["grids"] = grid_tables(findings["grids"])
    if data := os.environ.get("NAVMESH_DATA"):
        (grids,) = run_study([Path(data, level) for level in PUBLIC_LEVELS], only="grids").findings
        (detours,) = run_study(sorted(Path(data).glob("unity/*/NavMesh.asset")), only="detours").findings
        blocks |= {"public grids": grid_tables(grids), "public detours": bullets(detours.verdicts)}

    def fill(match):
        return (
            f"<!-- {match[1]} -->\n\n{blocks[match[1]]}\n\n<!-- end -->" if match[1] in blocks else match[0]
        )

    PAGE.write_text(re.sub(r"(?s)<!-- ([\w ]+) -->.*?<!-- end -->", fill, PAGE.read_text("utf-8")), "utf-8")


def bullets(sentences):
    return "\n".join(
        textwrap.fill(escaped(sentence), 120, initial_indent="- ", subsequent_indent="  ")
        for sentence in sentences
    )


def grid_tables(finding):
    rows = [one | other for one, other in zip(*list(finding.tables.values())[:2], strict=True)]
    queries, costs = [], []
    for level in dict.fromkeys(column(rows, "level")):
        by_name = {row["search"]: row for row in pick(rows, level=level)}
        podium, jps = Podium.of(list(by_name.values())), by_name.get("JPS", by_name["JPS+"])
        shown = [
            *podium[:3],
            by_name["straightened JPS+"],
            by_name.get("Theta* on subgoals", by_name["Theta*"]),
        ]
        times = [
            f"{rough(row['query_us'])} µs, {percent(row['longer_than_shortest_percent'])}" for row in shown
        ]
        queries.append([level, *times, podium.quicker_side])
        pairs = [
            " / ".join("–" if row[key] is None else rough(row[key]) for row in (podium.mesh, jps))
            for key in ("turns", "set_up_ms", "time_beforehand_ms", "memory_kB", "edit_ms")
        ]
        costs.append([level, jps["search"], *pairs])
    searches = ["Navmesh", "Grid A*", "JPS or JPS+", "Straightened JPS+", "Theta*"]
    measures = ["Turns", "Set-up (ms)", "Of which measuring (ms)", "Memory (kB)", "Edit (ms)"]
    return "\n\n".join(
        [
            table(["Query, and length over the shortest", *searches, "Quicker"], queries),
            table(["Navmesh / grid", "The grid's search", *measures], costs),
            bullets([finding.summary]),
        ]
    )


def table(headings, rows):
    lines = ["| " + " | ".join(map(escaped, row)) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|---" * len(headings) + "|", *lines[1:]])


def escaped(text):
    return text.replace("*", r"\*")
