"""A Gymnasium environment whose reward is the geodesic distance gained on the goal. It needs gymnasium."""

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import check_env
from shapely import box

import navmesh as nm

STEP, MOST_STEPS = 0.25, 200
# The offsets of eight rays, each 3 long, that feel for walls.
WHISKERS = 3 * np.array([(np.cos(angle), np.sin(angle)) for angle in np.arange(8) * np.pi / 4])


class PointGoal(gym.Env):
    """The agent observes the offset to its goal, and the distance to the walls in eight directions."""

    def __init__(self, floor):
        self.mesh, self.sight = nm.from_polygons(floor, agent_radius=0.2), nm.Sight(floor)
        reach = float(np.ptp(self.mesh.bounds, axis=0).max())
        self.observation_space = gym.spaces.Box(-reach, reach, (2 + len(WHISKERS),), np.float64)
        self.action_space = gym.spaces.Box(-1, 1, (2,), np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.goal, self.steps = self.mesh.random_points(1, seed=self.np_random)[0], 0
        # Every episode can be solved, and starts a walk of 3 to 15 from its goal.
        starts = self.mesh.distance_field(self.goal, max_cost=15)
        self.position = starts.random_points(1, seed=self.np_random, min_cost=3)[0]
        self.distance = self.mesh.distance(self.position, self.goal)
        return self._observe(), {}

    def step(self, action):
        self.position = self.mesh.move(self.position, STEP * np.clip(action, -1, 1))
        before, self.distance = self.distance, self.mesh.distance(self.position, self.goal)
        self.steps += 1
        return self._observe(), before - self.distance, self.distance < STEP, self.steps >= MOST_STEPS, {}

    def _observe(self):
        walls = self.sight.raycasts(self.position, self.position + WHISKERS)
        return np.concatenate([self.goal - self.position, walls.distances])


env = PointGoal(box(0, 0, 12, 8) - box(3, 0, 3.3, 6) - box(7, 2, 7.3, 8))
check_env(env, skip_render_check=True)

# An expert follows the distance field, and so earns about the whole distance.
for episode in range(3):
    env.reset(seed=episode)
    expert, start, earned, is_over = env.mesh.distance_field(env.goal), env.distance, 0.0, False
    while not is_over:
        _, reward, arrived, timed_out, _ = env.step(expert.directions(env.position)[0])
        earned, is_over = earned + reward, arrived or timed_out
    print(f"started {start:.2f} away, earned {earned:.2f} in {env.steps} steps")
