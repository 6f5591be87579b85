import pytest
import shapely

from navmesh import InvalidInputError, levels
from navmesh.study import walk

TRAP, START, GOAL = levels.u_trap(), (4, 20), (36, 20)
INSIDE_THE_U = shapely.box(14, 12, 28, 28)


def test_only_the_wall_follower_walks_into_the_trap():
    movers = ("wall_follower", "convex_hulls", "plan_once", "replan", "hybrid")
    walks = [walk(TRAP, START, GOAL, mover=mover) for mover in movers]
    lines = [shapely.LineString(one.points) for one in walks]
    assert all(one.arrived for one in walks) and shapely.covers(TRAP, lines).all()
    assert shapely.intersects(INSIDE_THE_U, lines).tolist() == [True, False, False, False, False]
    shortest = (8**2 + 9**2) ** 0.5 + 17 + (7**2 + 9**2) ** 0.5
    assert walks[0].distance > walks[1].distance > walks[2].distance
    assert [one.distance for one in walks[2:]] == pytest.approx([shortest] * 3, rel=0.03)


def test_a_hull_that_holds_the_goal_is_not_filled_in():
    assert walk(TRAP, (36, 20), (20, 20), mover="convex_hulls").arrived


@pytest.mark.parametrize("mover", ["wall_follower", "plan_once", "hybrid"])
def test_a_sealed_goal_is_given_up(mover):
    ground = shapely.box(0, 0, 10, 10) - shapely.box(5, 0, 5.1, 10)
    assert walk(ground, (1, 5), (5.2, 5), mover=mover, max_steps=40).outcome == "gave up"


def test_only_the_blind_walker_hits_moving_carts():
    def outcomes(mover):
        return [
            walk(TRAP, START, GOAL, mover=mover, carts=12, changes_per_step=3, seed=seed).outcome
            for seed in range(4)
        ]

    assert "collided" in outcomes("plan_once")
    assert outcomes("replan") == outcomes("hybrid") == ["arrived"] * 4


@pytest.mark.parametrize(
    ("name", "value"), [("start", (28.5, 20)), ("mover", "ant"), ("sight", 0), ("carts", -1)]
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InvalidInputError, match=name):
        walk(**{"ground": TRAP, "start": START, "goal": GOAL, name: value})
