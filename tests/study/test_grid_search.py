import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import networkx as nx
import numpy as np
import pytest
import shapely

from navmesh import InvalidInputError
from navmesh.formats.maps.movingai import read_map, read_scenarios
from navmesh.study import GridSearch

CLASSIC = ["dfs", "bfs", "iddfs", "bidirectional_bfs", "dijkstra", "greedy", "ida_star", "astar"]
ALL = [*CLASSIC, "jps", "jps_plus", "straightened_jps_plus", "theta_star", "subgoal_theta_star"]


def reference_graph(passable, connectivity):
    graph = nx.Graph()
    graph.add_nodes_from((x, y) for y, x in np.argwhere(passable).tolist())
    for x, y in list(graph):
        for dx, dy in [(1, 0), (0, 1), (1, 1), (1, -1)][: connectivity // 2]:
            if all(cell in graph for cell in [(x + dx, y + dy), (x + dx, y), (x, y + dy)]):
                graph.add_edge((x, y), (x + dx, y + dy), weight=math.hypot(dx, dy))
    return graph


def random_queries(shape, connectivity=8, count=25):
    for seed in range(count):
        random = np.random.default_rng(seed)
        passable = random.random(shape) > random.uniform(0.05, 0.4)
        search, graph = GridSearch(passable, connectivity), reference_graph(passable, connectivity)
        for start, goal in random.choice(list(graph), (4, 2)).tolist():
            yield passable, search, graph, tuple(start), tuple(goal)


@pytest.mark.parametrize(
    ("algorithm", "connectivity"),
    [(name, ways) for name in CLASSIC for ways in (4, 8)] + [("jps", 8), ("jps_plus", 8)],
)
def test_each_search_keeps_its_guarantee(algorithm, connectivity):
    shape = (4, 5) if algorithm in ("iddfs", "ida_star") else (14, 19)
    for _, search, graph, start, goal in random_queries(shape, connectivity):
        path = search.find_path(start, goal, algorithm=algorithm)
        assert path.found == nx.has_path(graph, start, goal)
        if not path.found:
            assert path.length == math.inf and path.cells.shape == (0, 2) and path.reason
            continue
        cells = list(map(tuple, path.cells.tolist()))
        assert (cells[0], cells[-1]) == (start, goal) and nx.is_simple_path(graph, cells)
        assert path.length == pytest.approx(nx.path_weight(graph, cells, "weight"))
        if algorithm in ("bfs", "iddfs", "bidirectional_bfs"):
            assert len(cells) - 1 == nx.shortest_path_length(graph, start, goal)
        if algorithm in ("dijkstra", "ida_star", "astar", "jps", "jps_plus"):
            assert path.length == pytest.approx(nx.dijkstra_path_length(graph, start, goal))


@pytest.mark.parametrize(
    ("heuristic", "connectivity", "admissible"),
    [("euclidean", 8, True), ("manhattan", 4, True), ("manhattan", 8, False)],
)
def test_only_manhattan_on_eight_ways_overestimates(heuristic, connectivity, admissible):
    excess = [
        search.find_path(start, goal, heuristic=heuristic).length
        - nx.dijkstra_path_length(graph, start, goal)
        for _, search, graph, start, goal in random_queries((20, 20), connectivity)
        if nx.has_path(graph, start, goal)
    ]
    assert (max(excess) < 1e-9) == admissible


@pytest.mark.parametrize("algorithm", ["theta_star", "subgoal_theta_star", "straightened_jps_plus"])
def test_a_path_at_any_angle_touches_no_blocked_cell_and_is_never_longer_than_astar(algorithm):
    savings = []
    for passable, search, _, start, goal in random_queries((14, 19)):
        plain = search.find_path(start, goal)
        path = search.find_path(start, goal, algorithm=algorithm, heuristic="euclidean")
        assert path.found == plain.found
        if len(path.cells) > 1:
            y, x = np.nonzero(~passable)
            assert not shapely.intersects(
                shapely.box(x, y, x + 1, y + 1), shapely.LineString(path.cells + 0.5)
            ).any()
            savings.append(plain.length - path.length)
    assert min(savings) > -1e-9 and max(savings) > 0.5


def blocky_grid(random, shape):
    """Blocks of many sizes, so that scans cross several words of bits."""
    passable = random.random(shape) > random.choice([0, 0.01, 0.2])
    for y, x, height, width in random.integers((0, 0, 1, 1), (*shape, 12, 12), (random.integers(25), 4)):
        passable[y : y + height, x : x + width] = False
    return passable


@pytest.mark.parametrize("shape", [(1, 70), (62, 62), (30, 150), (140, 9), (300, 290)])
def test_the_quick_searches_agree_with_astar_through_edits(shape):
    random = np.random.default_rng(shape)
    for _ in range(3):
        search = GridSearch(blocky_grid(random, shape))
        for start, goal, *changed in random.integers(shape[::-1], size=(10, 6, 2)):
            search.set_passable(changed, bool(random.integers(2)))
            plain = search.find_path(start, goal)
            for algorithm in ("jps", "jps_plus"):
                assert search.find_path(start, goal, algorithm=algorithm).length == pytest.approx(
                    plain.length
                )
                assert (
                    search.find_path(start, goal, algorithm=algorithm, heuristic="manhattan").found
                    == plain.found
                )
            for algorithm, heuristic in (
                ("subgoal_theta_star", "euclidean"),
                ("straightened_jps_plus", "octile"),
            ):
                taut = search.find_path(start, goal, algorithm=algorithm, heuristic=heuristic)
                assert taut.found == plain.found and taut.length <= plain.length + 1e-6


def test_a_path_is_one_straight_line_exactly_where_that_touches_no_wall():
    random = np.random.default_rng(2)
    passable = random.random((20, 90)) > 0.03
    y, x = np.nonzero(~passable)
    walls, search = shapely.union_all(shapely.box(x, y, x + 1, y + 1)), GridSearch(passable)
    for ends in random.choice(np.argwhere(passable.T), (400, 2)):
        path = search.find_path(*ends, algorithm="subgoal_theta_star")
        assert (len(path.cells) <= 2) == (not walls.intersects(shapely.LineString(ends + 0.5)))


def test_an_open_list_that_is_too_small_grows():
    search = GridSearch(np.random.default_rng(1).random((40, 40)) > 0.1)
    expected = search.find_path((0, 0), (39, 30)).length
    search._runner._memory.resize(2, "open_keys", "open_nodes", "waiting")
    assert search.find_path((0, 0), (39, 30), algorithm="jps").length == pytest.approx(expected) != math.inf


def test_ties_break_toward_the_goal():
    path = GridSearch(np.ones((200, 300), bool)).find_path((0, 0), (299, 120))
    assert path.expanded == len(path.cells) == 300


@pytest.mark.parametrize("name", ["arena", "den520d", "16room_000", "random512-10-0", "Aurora"])
def test_published_lengths(data, name):
    search = GridSearch(read_map(data / "grids" / f"{name}.map"))
    scenarios = read_scenarios(data / "grids" / f"{name}.map.scen")
    for start, goal, length in list(zip(*scenarios, strict=True))[:: len(scenarios.lengths) // 20]:
        for algorithm in ("astar", "jps", "jps_plus"):
            assert search.find_path(start, goal, algorithm=algorithm).length == pytest.approx(
                length, rel=1e-5
            )


@pytest.mark.parametrize("algorithm", ALL)
def test_a_spent_budget_is_reported(algorithm):
    passable = np.ones((9, 9), bool)
    passable[:8, 2] = passable[1:, 5] = False
    path = GridSearch(passable).find_path((0, 0), (8, 8), algorithm=algorithm, node_budget=3)
    assert path.out_of_budget and path.expanded == 3 and not path.found and "budget" in path.reason


def test_deepening_ends_by_default_and_holds_only_its_way():
    path = GridSearch(np.ones((40, 40), bool)).find_path((0, 0), (39, 39), algorithm="iddfs")
    assert path.out_of_budget and path.peak_nodes < 15 and path.peak_memory == 16 * path.peak_nodes


@pytest.mark.parametrize("algorithm", ALL)
def test_a_trace_replays_the_search(algorithm):
    search = GridSearch([[1, 1, 1, 1], [1, 0, 0, 1], [1, 1, 0, 1]])
    path = search.find_path((1, 2), (3, 2), algorithm=algorithm, record=True)
    assert len(path.trace) == path.expanded and path.trace[0].closed.tolist() == [[1, 2]]
    for step in path.trace:
        opened, closed = ({tuple(cell) for cell in cells.tolist()} for cells in (step.open, step.closed))
        assert tuple(step.current) in closed and not opened & closed
    assert max(len(step.open) + len(step.closed) for step in path.trace[:]) == path.peak_nodes
    assert search.find_path((1, 2), (1, 2), algorithm=algorithm).cells.tolist() == [[1, 2]]


def test_edits_reach_every_search_and_spare_the_callers_array():
    passable = np.ones((3, 3), bool)
    search = GridSearch(passable)
    for is_open, length in ((True, 2), (False, 6), (True, 2)):
        search.set_passable([(1, 0), (1, 1)], is_open)
        assert [search.find_path((0, 0), (2, 0), algorithm=name).length for name in ("astar", "bfs")] == [
            length
        ] * 2
        assert passable.all()


def test_threads_and_pickles_give_the_same_answers():
    search = GridSearch(np.random.default_rng(1).random((80, 80)) > 0.2)
    goals = [(x, 70) for x in range(80)]
    expected = [pickle.loads(pickle.dumps(search)).find_path((0, 0), goal).length for goal in goals]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda goal: search.find_path((0, 0), goal).length, goals)) == expected
    assert np.isfinite(expected).any()


def test_a_blocked_end_is_an_answer():
    path = GridSearch([[1, 0]]).find_path((0, 0), (1, 0))
    assert path.length == math.inf and path.reason == "the goal is blocked"


@pytest.mark.parametrize("passable", [[], [1, 0], [[1], [1, 1]], [[math.nan]], [["."]], None])
def test_bad_grids_are_refused(passable):
    with pytest.raises(InvalidInputError, match="passable"):
        GridSearch(passable)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("start", cell) for cell in [(-1, 0), (2, 0), (0, 1), (0.5, 0), (math.nan, 0), (0, 0, 0)]],
        ("algorithm", "a*"),
        ("algorithm", "jps"),
        ("heuristic", None),
        ("node_budget", 0),
    ],
)
def test_bad_arguments_are_named(name, value):
    with pytest.raises(InvalidInputError, match=name):
        GridSearch([[1, 1]], 4).find_path(**{"start": (0, 0), "goal": (1, 0), name: value})
