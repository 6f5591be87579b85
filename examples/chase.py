"""Three hounds chase a fox through four rooms. Their goal moves, so it is set in every step."""

import numpy as np

import navmesh as nm
from navmesh import levels

mesh = nm.from_polygons(levels.rooms(2), agent_radius=0.4)
hideouts = mesh.random_points(30, seed=1)

crowd = nm.Crowd(mesh)
fox = crowd.add_agent((28, 28), speed=4)
hounds = crowd.add_agents(
    [(2, 2), (4, 2), (2, 4)], speed=[3.5, 4, 4.5], stopping_distance=1, auto_braking=False
)

while crowd.time < 120 and not any(hound.arrived for hound in hounds):
    if not fox.has_path:  # it runs for the hideout that is farthest from any hound
        from_hounds = np.linalg.norm(hideouts[:, None] - crowd.positions[1:], axis=2).min(axis=1)
        fox.set_destination(hideouts[from_hounds.argmax()])
    for hound in hounds:
        hound.set_destination(fox.position)
    crowd.step(1 / 30)

nearest = min(hound.remaining_distance for hound in hounds)
print(f"After {crowd.time:.1f} s the nearest hound is {nearest:.1f} from the fox, at {fox.position.round(1)}")
