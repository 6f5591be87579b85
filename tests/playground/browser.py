"""A headless Chromium on a playground's page."""

import contextlib
import io
import shutil
import time

import numpy as np
import pytest
from PIL import Image

PATIENCE = 60  # seconds, not counting those in which the page says that it is working
_FLAGS = [
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium():
    """The browser's path. Skips the test where it, Playwright or viser is absent."""
    pytest.importorskip("viser", reason="viser is not installed: pip install viser")
    pytest.importorskip("playwright", reason="Playwright is not installed: pip install playwright")
    return (
        shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("chromium is not on PATH")
    )


@contextlib.contextmanager
def launched():
    """Starts the browser, with no way to any server but our own."""
    path = chromium()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver, driver.chromium.launch(executable_path=path, args=_FLAGS) as browser:
        yield browser


@contextlib.contextmanager
def visit(browser, playground, width=900, height=440, pixel_ratio=0.5):
    """Opens the page, and checks afterwards that it asked for no other server and that no script crashed."""
    with browser.new_page(viewport={"width": width, "height": height}) as page:
        page.set_default_timeout(PATIENCE * 1000)
        asked, crashes = [], []
        page.on("request", lambda request: asked.append(request.url))
        page.on("pageerror", lambda error: crashes.append(str(error)))
        page.goto(f"{playground.url}/?fixedDpr={pixel_ratio}")
        visitor = Visitor(page, playground)
        visitor.wait_for("status", "Path")
        # viser warns of software rendering, in a box over the scene.
        page.add_style_tag(content=".mantine-Notification-root { display: none }")
        yield visitor
    assert [url for url in asked if not url.startswith((playground.url, "blob:", "data:"))] == []
    assert crashes == []


class Visitor:
    """Uses the page with the mouse and the keyboard. Points are the level's."""

    def __init__(self, page, playground):
        self.page, self._playground = page, playground

    def text(self, report):
        return " ".join(" ".join(self.page.locator(f"#navmesh-{report}").all_inner_texts()).split())

    def until(self, condition):
        began = time.monotonic()
        deadline = began + PATIENCE
        while not condition():
            if self.text("status").endswith("…"):  # a first use compiles kernels
                deadline = min(time.monotonic() + PATIENCE, began + 10 * PATIENCE)
            assert time.monotonic() < deadline, self.page.inner_text("body")
            self.page.wait_for_timeout(100)

    def wait_for(self, report, words):
        self.until(lambda: words in self.text(report))

    def press(self, name, role="button"):
        """Presses a button or a tab by the keyboard. A report that grows could move it from under the mouse."""
        self.page.get_by_role(role, name=name, exact=True).press("Enter")

    def highlighted(self):
        """Returns the names of the tools whose buttons are filled."""
        is_filled = "button => getComputedStyle(button).color == 'rgb(255, 255, 255)'"
        script = f"buttons => buttons.filter({is_filled}).map(button => button.innerText)"
        return self.page.locator("button[data-variant=outline]").evaluate_all(script)

    def use(self, tool):
        self.press(tool)
        self.wait_for("status", f"{tool}:")

    def choose(self, label, option):
        self.page.get_by_label(label, exact=True).first.dispatch_event("click")
        # A list that is scrolled out of view is hidden, but works.
        self.page.get_by_role("option", name=option, exact=True, include_hidden=True).dispatch_event("click")

    def box_beside(self, slider):
        row = self.page.get_by_text(slider, exact=True).locator("xpath=ancestor::*[.//input][1]")
        return row.locator("input:not([type=hidden])")

    def slide(self, label, value):
        self.box_beside(label).fill(str(value))

    def click(self, point):
        self.page.mouse.click(*self.pixel(point))

    def double_click(self, point):
        self.page.mouse.dblclick(*self.pixel(point))
        # viser holds the second click back on a timer, and on a busy machine the next action could overtake it.
        self.page.evaluate("new Promise(done => setTimeout(done, 200))")

    def drag(self, start, end):
        self.page.mouse.move(*self.pixel(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.pixel(end), steps=3)
        self.page.mouse.up()

    def wait_to_see(self, tests):
        """Waits until, at or beside each point, a pixel passes its test of (red, green, blue)."""
        places = {tuple(map(int, self.pixel(point))): test for point, test in tests.items()}

        def seen():
            image = np.asarray(Image.open(io.BytesIO(self.page.screenshot())).convert("RGB"), int)
            return all(
                any(test(*pixel) for pixel in image[y - 1 : y + 2, x - 1 : x + 2].reshape(-1, 3))
                for (x, y), test in places.items()
            )

        self.until(seen)

    def pixel(self, point):
        """Returns where a point is on the page, by the camera that the page reports."""
        canvas = self.page.locator("canvas").first

        def cameras():
            found = [client.camera for client in self._playground._server.get_clients().values()]
            box = canvas.bounding_box()
            return [camera for camera in found if abs(camera.aspect - box["width"] / box["height"]) < 0.01]

        self.until(cameras)
        camera, box = cameras()[0], canvas.bounding_box()
        from viser.transforms import SO3

        seen = SO3(camera.wxyz).inverse() @ (
            self._playground._sandbox.space.to_scene(point) - camera.position
        )
        x, y = seen[:2] / seen[2] * box["height"] / 2 / np.tan(camera.fov / 2)
        assert abs(x) < box["width"] / 2 and abs(y) < box["height"] / 2, f"{point} is out of view"
        return box["x"] + box["width"] / 2 + x, box["y"] + box["height"] / 2 + y
