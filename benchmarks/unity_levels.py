"""Levels that Unity baked, and how far another bake agrees with Unity's. Points have y up."""

import dataclasses
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import shapely

from navmesh.baking.settings import BakeSettings
from navmesh.baking.source import Source
from navmesh.formats.models.level import as_sources
from navmesh.support.arrays import Bools, Floats

OVERLAP_HEIGHT = 0.5


class UnityLevel(NamedTuple):
    sources: list[Source]
    settings: BakeSettings
    triangles: Floats  # of Unity's mesh, (n, 3, 3)
    links: Floats  # Unity's generated ones, (n, 2, 3)


def read_level(folder: Path) -> UnityLevel:
    record = json.loads((folder / "settings.json").read_text())
    settings = BakeSettings(**{field.name: record[field.name] for field in _UNITY_FIELDS})
    linking = set(record["link_generating_objects"])
    sources = [
        dataclasses.replace(source, generate_links=not linking.isdisjoint((source.name or "").split("/")))
        for source in as_sources(folder / "level.obj")
    ]
    baked = [source.geometry for source in as_sources(folder / "unity_navmesh.obj")]
    links = np.array([(link["start"], link["end"]) for link in record["links"]]).reshape(-1, 2, 3)
    return UnityLevel(sources, settings, np.concatenate([points[faces] for points, faces in baked]), links)


_UNITY_FIELDS = [field for field in dataclasses.fields(BakeSettings) if field.name != "up"]


def surface_of(mesh: Any) -> Floats:
    vertices, triangles, _ = mesh.calculate_triangulation(detail=True)
    return vertices[triangles]


def sample(triangles: Floats, count: int, seed: int = 0) -> Floats:
    """Points spread evenly by area."""
    random = np.random.default_rng(seed)
    areas = np.linalg.norm(_normals(triangles), axis=1)
    chosen = triangles[random.choice(len(triangles), count, p=areas / areas.sum())]
    return (chosen * random.dirichlet((1, 1, 1), count)[:, :, None]).sum(axis=1)


def heights_over(points: Floats, triangles: Floats) -> tuple[Any, Floats]:
    """For each triangle straight above or below a point: which point, and how far over it the triangle is."""
    triangles = triangles[np.abs(_normals(triangles)[:, 1]) > 1e-12]
    tree = shapely.STRtree(shapely.polygons(triangles[:, :, ::2]))
    asked, found = tree.query(shapely.points(points[:, ::2]), predicate="intersects")
    normals, offsets = _normals(triangles[found]), points[asked] - triangles[found, 0]
    return asked, (offsets * normals).sum(axis=1) / -normals[:, 1]


def is_covered(points: Floats, triangles: Floats, height: float = OVERLAP_HEIGHT) -> Bools:
    asked, gaps = heights_over(points, triangles)
    return np.isin(np.arange(len(points)), asked[np.abs(gaps) <= height])


def overlap(one: Floats, other: Floats, samples: int = 20_000) -> float:
    """Intersection over union: 1 / (1/p + 1/q − 1), where p and q are the shares that the other covers."""
    p, q = is_covered(sample(one, samples), other).mean(), is_covered(sample(other, samples), one).mean()
    return float(1 / (1 / p + 1 / q - 1))


def _normals(triangles: Floats) -> Floats:
    return np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
