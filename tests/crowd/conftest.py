import numpy as np
import pytest
import shapely

import navmesh as nm


def _walk(crowd, seconds=60, dt=1 / 30, *, until=lambda crowd: crowd.arrived.all(), on_foot=True):
    """Step until all have arrived, and return the positions by step. None may speed or leave the mesh."""
    track = [crowd.positions]
    while len(track) <= seconds / dt and not until(crowd):
        crowd.step(dt)
        track.append(crowd.positions)
    track = np.array(track)
    if on_foot:
        ground = track[..., ::2] if crowd.mesh.up == "y" else track[..., :2]
        speeds = np.linalg.norm(np.diff(ground, axis=0), axis=2) / dt
        assert (speeds <= np.array([agent.speed for agent in crowd.agents]) * (1 + 1e-6)).all()
        assert shapely.intersects_xy(crowd.mesh.to_shapely().buffer(1e-6), *ground.reshape(-1, 2).T).all()
    return track


@pytest.fixture
def walk():
    return _walk


@pytest.fixture
def send():
    def one_agent(mesh, start, goal, **settings):
        crowd = nm.Crowd(mesh)
        agent = crowd.add_agent(start, **settings)
        assert agent.set_destination(goal)
        return crowd, agent

    return one_agent


@pytest.fixture
def room():
    return nm.from_polygons(shapely.box(0, 0, 10, 10))


@pytest.fixture
def pillar():
    return nm.from_polygons(shapely.box(0, 0, 10, 10), [shapely.box(4, 2, 6, 7)])


@pytest.fixture
def gates():
    """A wall with a gap of 1 at y = 5 and a gap of 4 at y = 16."""
    walls = [shapely.box(9, 0, 11, 4.5), shapely.box(9, 5.5, 11, 14), shapely.box(9, 18, 11, 20)]
    return nm.from_polygons(shapely.box(0, 0, 20, 20), walls)


@pytest.fixture
def storeys():
    """A floor at y = 0, a ramp, and a floor at y = 3 right above the first."""
    vertices = [(0, 0, 0), (10, 0, 0), (10, 0, 4), (0, 0, 4), (10, 0, 8), (0, 0, 8), (16, 0, 4), (16, 0, 8)]
    vertices += [
        (16, 3, -4),
        (10, 3, -4),
        (0, 3, -4),
        (0, 3, 4),
        (9, 3, 4),
        (9, 3, -4),
        (10, 3, -8),
        (16, 3, -8),
    ]
    vertices += [(9, 3, -8), (0, 3, -8)]
    quads = [(0, 1, 2, 3), (3, 2, 4, 5), (2, 6, 7, 4), (9, 8, 6, 2), (14, 15, 8, 9), (16, 14, 9, 13)]
    quads += [(17, 16, 13, 10), (10, 13, 12, 11)]
    return nm.from_triangles(vertices, [half for a, b, c, d in quads for half in ((a, b, c), (a, c, d))])
