"""Every example runs, and so does every Python snippet in the docs."""

import inspect
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

import navmesh

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SNIPPET = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield
    plt.close("all")


@pytest.mark.parametrize("example", sorted(ROOT.glob("examples/*.py")), ids=lambda path: path.name)
def test_an_example_runs_and_shows_something(example, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert capsys.readouterr().out or any(tmp_path.iterdir())


@pytest.mark.parametrize(
    "page", [page for page in PAGES if SNIPPET.search(page.read_text("utf-8"))], ids=lambda path: path.name
)
def test_a_pages_snippets_run_in_order(page):
    text, names = page.read_text("utf-8"), {"__name__": "__main__"}
    for snippet in SNIPPET.finditer(text):
        lines_before = "\n" * text.count("\n", 0, snippet.start(1))
        exec(compile(lines_before + snippet[1], str(page), "exec"), names)
    assert len(names) > 2


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", navmesh.__all__)
def test_a_public_name_is_documented(name):
    value = getattr(navmesh, name)
    members = vars(value).items() if inspect.isclass(value) else ()
    parts = {key: part for key, part in members if inspect.isroutine(part) or isinstance(part, property)}
    assert value.__doc__
    assert [key for key, part in parts.items() if not key.startswith("_") and not part.__doc__] == []
