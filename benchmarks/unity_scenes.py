"""Unity scenes: how long they take to open, and how near a bake of their geometry is to Unity's own.

Run `python -m benchmarks.unity_scenes --data FOLDER`, or name scenes of your own to compare and check only those.
No other library opens a scene, so PyYAML alone, parsing the same objects, stands in for a peer.
"""

import argparse
import contextlib
import re
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
import yaml

import navmesh as nm
from benchmarks.harness import add_data_option, print_figure, print_skipped, print_table, timed
from benchmarks.unity_projects import PLANE, Document, Project, guid_of, ref

_MEGABYTE = 1_000_000
_POSE = [
    f"m_Local{name}.{axis}" for name, axes in (("Position", "xyz"), ("Rotation", "xyzw")) for axis in axes
]


def overlap(one: nm.NavMesh, other: nm.NavMesh, samples: int = 4000) -> float:
    """Intersection over union, by random points. A point is on the other mesh if that lies straight above or below.

    Unity's mesh floats over the floor and follows steps loosely, so up to a step is allowed between the two.
    """
    shares = [_share_on(one, other, samples), _share_on(other, one, samples)]
    return 1 / (1 / shares[0] + 1 / shares[1] - 1) if all(shares) else 0.0


def _share_on(mesh: nm.NavMesh, other: nm.NavMesh, samples: int) -> float:
    settings, points = mesh.settings, mesh.random_points(samples, seed=0)
    reach = settings.step_height + settings.effective_voxel_size
    if mesh.dimensions == 2:
        return float(np.mean(other.sample_positions(points).distances < 1e-6))
    ups = [surface.to_world((0, 1, 0)) - surface.position for surface in mesh.surfaces]
    count = 0
    for point in points:
        if (hit := other.sample_position(point, reach)) is not None:
            count += min(np.linalg.norm(np.cross(hit.position - point, up)) for up in ups) < 1e-3
    return count / samples


def joined_alike(one: nm.NavMesh, other: nm.NavMesh, pairs: int = 300) -> float:
    """Among pairs of points that lie on both meshes, the share that both join or neither does."""
    points = one.random_points(4 * pairs, seed=0)
    points = points[other.contains(points)][: 2 * pairs]
    starts, goals = points[: len(points) // 2], points[len(points) - len(points) // 2 :]
    joins = [mesh.calculate_paths(starts, goals).status == nm.PathStatus.COMPLETE for mesh in (one, other)]
    return float(np.mean(joins[0] == joins[1])) if len(starts) else 0.0


def _level(scene: Document) -> None:
    floor = scene.shape("Floor", mesh=PLANE, scale=(4, 1, 4))
    scene.attach(
        floor, "NavMeshSurface", m_CollectObjects=2, m_NavMeshData=ref(23800000, guid_of("NavMesh.asset"))
    )
    scene.attach(scene.game_object("Player", (2, 0, 2)), "NavMeshAgent")


def _add_object(scene: Document, number: int) -> None:
    owner = scene.shape(f"Crate {number}", (number * 0.37, 0, number * 0.11))
    scene.attach(owner, "BoxCollider", m_Size=(1, 1, 1), m_Center=(0, 0, 0))


def _add_instance(scene: Document, number: int) -> None:
    changes = [(101, path, number * 0.01 + place) for place, path in enumerate(_POSE)]
    scene.instance(guid_of("Crate.prefab"), [(100, "m_Name", f"Crate {number}"), *changes])


def _scene_of(project: Project, size: int, add: Callable[[Document, int], None]) -> Path:
    sample, scene = Document(), Document()
    for number in range(1000):
        add(sample, number)
    _level(scene)
    for number in range(round(size / len(str(sample)) * 1000)):
        add(scene, number)
    return project.write("Level.unity", scene)


def _parse_with_pyyaml(path: Path) -> None:
    for body in re.split(r"^--- .*$", path.read_text(), flags=re.MULTILINE)[1:]:
        yaml.load(body, yaml.CBaseLoader)


def _opening(root: Path) -> None:
    from tests.formats.samples import unity_binary

    print("Opening (the least CPU time of three runs)")
    project, crate = Project(root), Document()
    _add_object(crate, 0)
    project.write("Crate.prefab", crate)
    project.write("NavMesh.asset", unity_binary())
    for label, add in (("plain objects", _add_object), ("prefab instances", _add_instance)):
        path = _scene_of(project, 2 * _MEGABYTE, add)
        seconds, _ = timed(lambda path=path: nm.load_scene(path), repeats=3)
        print_figure(f"2 MB of {label}", seconds, "s", at_most=1)
        found, _ = timed(lambda path=path: nm.load_scene(path).position_of("Crate 7"), repeats=3)
        print_figure("  and then finding an object by name", found - seconds, "s")
        print_figure("  PyYAML, only parsing it", timed(lambda path=path: _parse_with_pyyaml(path))[0], "s")
        path = _scene_of(project, 20 * _MEGABYTE, add)
        print_figure("  at 10 times the size", timed(lambda path=path: nm.load_scene(path))[0] / seconds, "×")

    scene = Document()
    _level(scene)
    scene.instance(guid_of("Gone.prefab"))  # a dangling GUID has every .meta file read
    path = project.write("Level.unity", scene)
    for number in range(20_000):
        project.write(
            f"Art/{number // 1000}/{number // 50}/{number}.png", b"", "TextureImporter:\n" + " " * 2000
        )
    seconds, _ = timed(lambda: nm.load_scene(path), repeats=3, clock=time.perf_counter)
    print_figure("a project with 20,000 .meta files, all read (wall time)", seconds, "s", at_most=3)


def _real_scenes(folder: Path) -> None:
    print("\nReal scenes")
    rows, overlaps = [], []
    for path in sorted(folder.glob("*/Assets/**/*.unity")):
        seconds, scene = timed(lambda path=path: nm.load_scene(path), repeats=3)
        row = [path.relative_to(folder).parts[0], path.stat().st_size / _MEGABYTE, seconds]
        pairs = [(mesh, scene.bake(each)) for each, mesh in scene.meshes.items() if scene.sources(each)]
        overlaps += [overlap(*pair) for pair in pairs]
        jumps = [sum(link.kind == "jump" for pair in pairs for link in pair[side].links) for side in (0, 1)]
        rows.append(
            [*row, min(overlaps[-len(pairs) :]) if pairs else None, *(jumps if any(jumps) else [None] * 2)]
        )
    print_table(["Scene", "MB", "Seconds to open", "Least overlap", "Unity's jumps", "Ours"], rows)
    print_figure("the least overlap with Unity's bake", min(overlaps), at_least=0.97)


def _checked_scenes(paths: list[Path]) -> None:
    rows = []
    for path in paths:
        seconds, report = timed(lambda path=path: nm.load_scene(path).check())
        scene, pairs = nm.load_scene(path), []
        for agent_type, mesh in scene.meshes.items():
            with contextlib.suppress(nm.EmptyMeshError):
                pairs.append((mesh, scene.bake(agent_type)))
        figures = [
            min((measure(*pair) for pair in pairs), default=None) for measure in (overlap, joined_alike)
        ]
        rows.append([str(path), *figures, ("fits", "stale", "cannot tell")[report.status], seconds])
    print_table(["Scene", "Least overlap", "Joined alike", "Check", "CPU seconds to open and check"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_data_option(parser)
    parser.add_argument("scenes", nargs="*", type=Path, help="scenes in their projects, with saved bakes")
    arguments = parser.parse_args()
    data = arguments.data
    warnings.simplefilter("ignore", nm.NavMeshWarning)
    if arguments.scenes:
        _checked_scenes(arguments.scenes)
        return
    with tempfile.TemporaryDirectory() as folder:
        _opening(Path(folder))
    if data:
        _real_scenes(data / "unity-scenes")
    else:
        print_skipped("real scenes", "give --data")


if __name__ == "__main__":
    main()
