"""Makes the picture in docs/playground.md: `python -m tests.playground.screenshot`."""

import io
from pathlib import Path

from PIL import Image

from navmesh.playground import Playground
from tests.playground.browser import launched, visit

PICTURE = Path(__file__).parents[2] / "docs" / "images" / "playground.png"
STEPS = [
    ("Obstacle", [(20, 0, 11)]),
    ("Link", [(13.3, 3, 8.6), (18, 0, 9)]),
    ("Spawn", [(3, 3, 13)]),
    ("Path", [(22.5, 0, 2), (2, 3, 1.5)]),
]

if __name__ == "__main__":
    with (
        launched() as browser,
        Playground(port=0) as playground,
        visit(browser, playground, 1200, 740, 1) as visitor,
    ):
        visitor.wait_to_see({(3, 3, 14): lambda red, green, blue: blue > red + 30})
        for tool, points in STEPS:
            visitor.use(tool)
            for point in points:
                visitor.click(point)
        visitor.wait_for("terms", "corridor")
        visitor.wait_to_see({(2, 3.7, 1.5): lambda *colour: max(colour) < 80})  # the goal's pin
        Image.open(io.BytesIO(visitor.page.screenshot())).save(PICTURE, optimize=True)
