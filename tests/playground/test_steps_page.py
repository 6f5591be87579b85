"""The page that `explain` writes, in a browser."""

import pytest

import navmesh as nm
from navmesh import levels, study
from tests.playground.browser import chromium


@pytest.mark.parametrize("algorithm", ["astar", "ida_star"])
def test_it_steps_through_the_search_and_the_funnel(algorithm, tmp_path):
    path, file = chromium(), tmp_path / "steps.html"
    from playwright.sync_api import sync_playwright

    shown = study.explain(nm.from_polygons(levels.u_trap()), (3, 3), (20, 12), file, algorithm=algorithm)
    with sync_playwright() as driver:
        page, asked = driver.chromium.launch(executable_path=path).new_page(), []
        page.on("request", lambda request: asked.append(request.url))
        page.goto(file.as_uri())
        for _ in range(3):
            page.click("#forward")
        page.keyboard.press("ArrowLeft")
        step = shown.search.trace[1]
        for name, nodes in (("open", step.open), ("closed", step.closed)):
            assert (
                sorted(map(int, page.locator(f"#{name} td:first-child").all_inner_texts())) == nodes.tolist()
            )
        page.fill("#step", str(len(shown.search.trace)))
        last, g, h, f = map(float, page.locator("#closed tr").nth(1).inner_text().split())
        assert (last, h) == (shown.search.triangles[-1], 0) and g == f == pytest.approx(
            shown.search.length, abs=0.01
        )
        page.click("#forward")
        portals = len(shown.search.triangles) - 1
        assert page.inner_text("#title") == f"Corridor: {portals + 1} triangles and {portals} portals"
        assert {"Corridor", "Portal", "Funnel"} <= set(page.locator("dt").all_inner_texts())
        page.fill("#step", str(shown.frames - 1))
        assert f"{shown.length:.2f} long" in page.inner_text("#title") and asked == [file.as_uri()]
