"""Every example runs, as does every snippet in the docs and the docstrings, and every public name is documented."""

import ast
import dataclasses
import doctest
import enum
import inspect
import itertools
import re
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
import shapely

import navmesh
import navmesh.geometry.areas
import navmesh.playground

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


PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in (navmesh, navmesh.levels, navmesh.study, navmesh.playground)
    for name in module.__all__
}


def own_docstring(value):
    """A docstring that we wrote, and not one that comes from a type, a base class or a dataclass's signature."""
    text = value.__doc__ or ""
    is_generated = text.startswith((f"{getattr(value, '__name__', '')}(", "Alias for field"))
    return "" if is_generated or text == type(value).__doc__ else text


def members_of(kind):
    """The public members of a class, with those that it inherits from our other classes. A field has no value."""
    ours = [base for base in reversed(kind.__mro__) if base.__module__.startswith("navmesh")]
    members = {name: None for base in ours for name in inspect.get_annotations(base)}
    members |= {name: member for base in ours for name, member in vars(base).items()}
    return {name: member for name, member in members.items() if not name.startswith("_")}


def undocumented(kind):
    """The members that have no docstring, and that the docstring of the class or of a base does not name."""
    described = "\n".join(
        own_docstring(base) for base in kind.__mro__ if base.__module__.startswith("navmesh")
    )

    def is_documented(name, member):
        if inspect.isroutine(member) and not hasattr(member, "__set__"):
            return own_docstring(member)
        is_named = re.search(rf"^ +(\w+, )*{name}(, \w+)*:|`{name}`", described, re.MULTILINE)
        return is_named or (not isinstance(member, enum.Enum) and own_docstring(member))

    return [name for name, member in members_of(kind).items() if not is_documented(name, member)]


def documented_constants(module):
    """The names whose assignment is followed by a string, which is how a constant gets a docstring."""
    statements = ast.parse(inspect.getsource(module)).body
    return {
        assignment.targets[0].id
        for assignment, after in itertools.pairwise(statements)
        if isinstance(assignment, ast.Assign) and isinstance(after, ast.Expr)
    }


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_name_is_documented(name):
    value = PUBLIC[name]
    if isinstance(value, int):
        assert name.removeprefix("navmesh.") in documented_constants(navmesh.geometry.areas)
    else:
        assert own_docstring(value)
    if inspect.isclass(value):
        assert undocumented(value) == []


def test_a_missing_docstring_is_noticed():
    class Base:
        __module__ = "navmesh.example"
        limit = 3

        def inherited(self): ...

    @dataclasses.dataclass
    class Derived(Base):
        __module__ = "navmesh.example"
        field: int

    assert not own_docstring(Derived) and not own_docstring(navmesh.JUMP)
    assert set(undocumented(Derived)) == {"limit", "inherited", "field"}


def docstrings_with_examples():
    values = dict(PUBLIC)
    for name, kind in PUBLIC.items():
        if inspect.isclass(kind):
            values |= {f"{name}.{key}": member for key, member in members_of(kind).items()}
    return {name: own_docstring(value) for name, value in values.items() if ">>>" in own_docstring(value)}


@pytest.mark.parametrize("name", docstrings_with_examples())
def test_a_docstrings_examples_give_the_results_shown(name):
    names = {key.rpartition(".")[2]: value for key, value in PUBLIC.items()}
    names, report = names | {"nm": navmesh, "np": np, "shapely": shapely}, []
    examples = doctest.DocTestParser().get_doctest(docstrings_with_examples()[name], names, name, None, 0)
    doctest.DocTestRunner(verbose=False).run(examples, out=report.append)
    assert not report, "".join(report)
