"""A route across a campus whose map is in degrees, with the tags of OpenStreetMap. It needs the extra `geo`."""

import matplotlib.pyplot as plt
import shapely

import navmesh as nm


def feature(shape, **tags):
    """This made-up campus is drawn in steps of 0.0001 degrees. Load your own export by its file name."""
    in_degrees = shapely.transform(shape, lambda points: points * 1e-4 + (13.4, 52.5))
    return {"type": "Feature", "geometry": in_degrees.__geo_interface__, "properties": tags}


library = feature(shapely.box(30, 12, 40, 18), building="university", name="Library")
features = [
    library,
    feature(shapely.box(4, 4, 14, 9), building="dormitory"),
    feature(shapely.box(18, 9, 25, 16), building="university"),
    feature(shapely.box(30, 1, 38, 5), amenity="parking"),
    feature(shapely.LineString([(0, 2), (16, 2), (16, 7), (35, 7), (35, 12)]), highway="footway"),
    feature(shapely.LineString([(27, 8), (27, 18)]), barrier="fence"),
]
campus = nm.load(
    {"type": "FeatureCollection", "features": features},
    obstacles=["building=*", "barrier=*"],
    area_by_name={"highway=*": 3},
    line_width={"footway": 3, "fence": 0.2},
    margin=30,
    agent_radius=0.3,
)
campus.set_area_cost(nm.WALKABLE, 2)  # grass costs twice what a footway does

# The library's middle is off the mesh, so the goals are points along its walls.
walls = shapely.transform(shapely.geometry.shape(library["geometry"]).exterior, campus.from_lonlat)
goals = campus.sample_positions(walls.segmentize(1).coords).positions
route = campus.distance_field(goals).path(campus.from_lonlat((13.4001, 52.5002)))

print(f"{route.length:.0f} m, arriving at {campus.to_lonlat(route.corners[-1]).round(6)}")
route.save("route.geojson")  # in degrees
campus.plot(paths=route)
plt.savefig("campus.png")
