"""See why two of three doorways close: one is too narrow, and one too low."""

import navmesh as nm
from navmesh import levels

floor = ((0, -0.2, 0), (14, 0, 8))
wall = [((x0, 0, 4), (x1, 3, 4.3)) for x0, x1 in ((0, 2), (4, 6.5), (7.4, 10), (12, 14))]
lintel = ((10, 1.8, 4), (12, 3, 4.3))
stages = nm.bake_stages(levels.boxes([floor, *wall, lintel]))

for x in (3, 7, 11):
    print(f"The doorway at x = {x}: {stages.state_at((x, 0, 4.1)).name}")

stages.plot()[0].figure.savefig("stages.png")
print("Wrote stages.png")
