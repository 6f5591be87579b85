"""Carry a passenger over a river on a moving surface. Its gangways are open only while they touch a bank."""

import numpy as np
from shapely import box

import navmesh as nm

mesh = nm.from_polygons([box(0, 0, 10, 20), box(40, 0, 50, 20)], agent_radius=0.3)
ferry = mesh.add_surface(nm.from_polygons(box(-4, -2, 4, 2), agent_radius=0.3), (14, 10))
stern = mesh.add_link((11, 10), (9, 10), surface=ferry, name="stern")
bow = mesh.add_link((17, 10), (19, 10), surface=ferry, name="bow")

crowd = nm.Crowd(mesh)
passenger = crowd.add_agent((2, 3))


def report(event: str) -> None:
    gangways = ", ".join(link.name for link in (stern, bow) if link.is_open) or "none"
    print(f"{event:<10} the passenger is at {passenger.position.round(1)}; open gangways: {gangways}")


def walk_to(goal: np.ndarray | tuple[float, float]) -> None:
    passenger.set_destination(goal)
    for _ in range(300):
        crowd.step(1 / 30)


walk_to(ferry.to_world((0, 1)))
report("Aboard:")
for step, share in enumerate(np.linspace(0, 1, 201)):
    ferry.move_to((14 + 22 * share, 10 + 4 * np.sin(np.pi * share)), yaw=20 * np.sin(2 * np.pi * share))
    crowd.step(1 / 30)
    if step == 100:
        report("Midstream:")
report("Moored:")
walk_to((48, 17))
report("Ashore:")
