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
.table { overflow-x: auto; margin: 1rem 0 }
table { border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums }
caption { text-align: left; font-weight: 600 }
th, td { padding: 0.2rem 0.6rem; text-align: right; border-bottom: 1px solid #e4e8eb }
th { vertical-align: bottom }
th:first-child, td:first-child { text-align: left; white-space: nowrap }
"""


def render_page(findings: list[Finding], about: dict[str, Any]) -> str:
    contents = "".join(f'<li><a href="#{one.name}">{escape(one.title)}</a></li>' for one in findings)
    run = (
        f"navmesh {about['version']} on {about['machine']}; seed {about['seed']}; {about['seconds']:g} s. "
        f"Levels: {listed(about['levels'])}."
    )
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Navigation meshes: a study</title>
<style>{_STYLE}</style>
<h1>Navigation meshes: a study</h1>
<p>Every number and verdict here comes from one run. Unity itself was not run: each section says whether it
measured our model of Unity, or meshes that Unity baked. Lengths are in world units. Times are CPU times, and
depend on the machine; all else repeats with the seed.</p>
<p class="note">{escape(run)}</p>
<ol>{contents}</ol>
{"".join(map(_section, findings))}
</html>
"""


def _section(finding: Finding) -> str:
    parts = [
        f'<h2 id="{finding.name}">{escape(finding.title)}</h2>',
        f"<p>{escape(finding.method)}</p>",
        f'<p class="note">{escape(finding.source)}</p>',
        f"<ul>{''.join(f'<li>{escape(verdict)}</li>' for verdict in finding.verdicts)}</ul>",
    ]
    if finding.figure is not None:
        picture = base64.b64encode(figure_bytes(finding.figure)).decode()
        parts.append(f'<img alt="Charts: {escape(finding.title)}" src="data:image/png;base64,{picture}">')
    parts += [_table(caption, rows) for caption, rows in finding.tables.items()]
    return "\n".join(parts) + "\n"


def _table(caption: str, rows: list[Row]) -> str:
    headings = "".join(
        f"<th>{escape(key.replace('_', ' ').replace('percent ', '% '))}</th>" for key in rows[0]
    )
    body = "".join(
        f"<tr>{''.join(f'<td>{escape(_text(value))}</td>' for value in row.values())}</tr>\n" for row in rows
    )
    return f'<div class="table"><table><caption>{escape(caption)}</caption>\n<tr>{headings}</tr>\n{body}</table></div>'


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float):
        return "–" if not math.isfinite(value) else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
    return "–" if value is None else str(value)
