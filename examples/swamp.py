"""One swamp, three travellers: one wades, one goes round, and one may not enter at all."""

import shapely

import navmesh as nm

SWAMP = 3

mesh = nm.from_polygons(shapely.box(0, 0, 20, 12))
mesh.area_names[SWAMP] = "Swamp"
mesh.add_area(shapely.box(8, 0, 12, 10), "Swamp")
mesh.set_area_cost("Swamp", 6)

travellers = {
    "frog": nm.QueryFilter(area_costs={"Swamp": 1.5}),
    "knight": None,
    "cart": nm.QueryFilter(area_mask=nm.ALL_AREAS & ~(1 << SWAMP)),
}
paths = {name: mesh.calculate_path((2, 1), (18, 5), filter=limits) for name, limits in travellers.items()}
for name, path in paths.items():
    print(f"{name:>6}: {path.length:.1f} long, costs {path.cost:.1f}")

mesh.plot(paths=paths.values()).figure.savefig("swamp.png")
