"""The report as one page of HTML, which needs no other file and no script."""

import base64
import math
from html import escape
from typing import Any

from navmesh.plot.style import figure_bytes
from navmesh.study.experiments.finding import Finding, Row, listed

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #22303a; background: white; max-width: 70rem;
       margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 3rem; border-bottom: 1px solid #c9d2d8 }
p, li { max-width: 52rem }
img { max-width: 100% }
.note { color: #55626b }
#verdict { background: #eef5fa; padding: 0.3rem 1.2rem; max-width: 52rem }
.stand-in { background: #fdf3d9; padding: 0.4rem 0.8rem }
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: 0.2rem 0.6rem; text-align: right; border-bottom: 1px solid #e4e8eb }
th { vertical-align: bottom }
td { white-space: nowrap }
.words { text-align: left }
"""
_STAND_IN = " (on a built-in level)"
_UNITS = {"percent": "%", "us": "µs", "ms": "ms", "seconds": "s", "kB": "kB"}


def render_page(verdict: list[str], findings: list[Finding], about: dict[str, Any]) -> str:
    """Returns the page: the verdict, a list of contents, and a section for each finding."""
    levels = about["levels"]
    subject = listed(levels) if len(levels) <= 3 else f"{len(levels)} levels"
    contents = "".join(
        f'<li><a href="#{one.name}">{escape(one.title)}</a>{_STAND_IN * one.used_stand_in}</li>'
        for one in findings
    )
    run = (
        f"navmesh {about['version']} on {about['machine']}; seed {about['seed']}; {about['seconds']:g} s. "
        f"Levels: {'; '.join(levels)}."
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Navigation meshes: a study</title>
<style>{_STYLE}</style>
<h1>Navigation meshes: a study of {escape(subject)}</h1>
<div id="verdict">{"".join(f"<p>{escape(paragraph)}</p>" for paragraph in verdict)}</div>
<p class="note">Every number and verdict here comes from one run. Unity itself was not run: its search, its bake and
its agents are our models of them. Each section says which level it measured. Lengths are in world units. Times are
CPU times, in milliseconds (ms) or microseconds (µs), and depend on the machine. All else repeats with the seed.</p>
<p class="note">{escape(run)}</p>
<ol>{contents}</ol>
{"".join(map(_section, findings))}
</html>
"""


def _section(finding: Finding) -> str:
    parts = [
        f'<h2 id="{finding.name}">{escape(finding.title)}</h2>',
        f'<p class="{"stand-in" if finding.used_stand_in else "note"}">{escape(finding.source)}</p>',
        f"<ul>{''.join(f'<li>{escape(verdict)}</li>' for verdict in finding.verdicts)}</ul>",
    ]
    if finding.figure is not None:
        picture = base64.b64encode(figure_bytes(finding.figure)).decode()
        parts.append(f'<img alt="Charts: {escape(finding.title)}" src="data:image/png;base64,{picture}">')
    parts.append(f"<p><b>Method.</b> {escape(finding.method)}</p>")
    parts += [_table(caption, rows) for caption, rows in finding.tables.items()]
    return "\n".join(parts) + "\n"


def _table(caption: str, rows: list[Row]) -> str:
    styles = {key: ' class="words"' * any(isinstance(row[key], str) for row in rows) for key in rows[0]}
    headings = "".join(f"<th{style}>{escape(_heading(key))}</th>" for key, style in styles.items())
    body = "".join(
        f"<tr>{''.join(f'<td{style}>{escape(_text(row[key]))}</td>' for key, style in styles.items())}</tr>\n"
        for row in rows
    )
    return f'<div class="table"><table><caption>{escape(caption)}</caption>\n<tr>{headings}</tr>\n{body}</table></div>'


def _heading(key: str) -> str:
    *words, last = key.split("_")
    return " ".join([*words, f"({_UNITS[last]})" if last in _UNITS else last])


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return (
            "–"
            if not math.isfinite(value)
            else f"{value:,.0f}"
            if abs(value) >= 100
            else f"{round(value, 4):.3g}"
        )
    return "–" if value is None else str(value)
