// Recast and Detour behind a C interface, for benchmarks/recast.py: one untiled bake with its detail mesh.

#include <cmath>
#include <memory>
#include <vector>

#include <DetourCommon.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <Recast.h>

namespace {

struct Settings {
    float radius, height, slope, climb, voxel, min_region_area, height_error, watershed;
};

template <typename T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

struct Bake {
    Settings settings;
    Owned<rcPolyMesh> polygons{rcAllocPolyMesh(), rcFreePolyMesh};
    Owned<rcPolyMeshDetail> detail{rcAllocPolyMeshDetail(), rcFreePolyMeshDetail};
};

bool open_in_detour(const Bake& bake, dtNavMesh& mesh) {
    const rcPolyMesh& polygons = *bake.polygons;
    const std::vector<unsigned short> flags(polygons.npolys, 1);
    dtNavMeshCreateParams params{};
    params.verts = polygons.verts;
    params.vertCount = polygons.nverts;
    params.polys = polygons.polys;
    params.polyAreas = polygons.areas;
    params.polyFlags = flags.data();
    params.polyCount = polygons.npolys;
    params.nvp = polygons.nvp;
    params.detailMeshes = bake.detail->meshes;
    params.detailVerts = bake.detail->verts;
    params.detailVertsCount = bake.detail->nverts;
    params.detailTris = bake.detail->tris;
    params.detailTriCount = bake.detail->ntris;
    params.walkableClimb = bake.settings.climb;
    dtVcopy(params.bmin, polygons.bmin);
    dtVcopy(params.bmax, polygons.bmax);
    params.cs = polygons.cs;
    params.ch = polygons.ch;
    params.buildBvTree = true;
    unsigned char* data = nullptr;
    int size = 0;
    return dtCreateNavMeshData(&params, &data, &size) && dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA));
}

}  // namespace

// `blocking` marks the faces of Not Walkable objects. What Unity has no setting for is as in Recast's demo.
extern "C" Bake* bake(const float* vertices, int vertex_count, const int* faces, const bool* blocking,
                      int face_count, const Settings* settings) {
    const float cell = settings->voxel, rise = cell / 2, slack = 1e-3f;
    const int height = std::ceil(settings->height / rise - slack), climb = settings->climb / rise + slack;
    float low[3], high[3];
    int width, depth;
    rcCalcBounds(vertices, vertex_count, low, high);
    rcCalcGridSize(low, high, cell, &width, &depth);

    rcContext log(false);
    Owned<rcHeightfield> solid(rcAllocHeightfield(), rcFreeHeightField);
    Owned<rcCompactHeightfield> open(rcAllocCompactHeightfield(), rcFreeCompactHeightfield);
    Owned<rcContourSet> contours(rcAllocContourSet(), rcFreeContourSet);
    std::vector<unsigned char> areas(face_count, RC_NULL_AREA);
    rcMarkWalkableTriangles(&log, settings->slope, vertices, vertex_count, faces, face_count, areas.data());
    for (int face = 0; face < face_count; ++face)
        if (blocking[face]) areas[face] = RC_NULL_AREA;
    if (!rcCreateHeightfield(&log, *solid, width, depth, low, high, cell, rise) ||
        !rcRasterizeTriangles(&log, vertices, vertex_count, faces, areas.data(), face_count, *solid, climb))
        return nullptr;
    rcFilterLowHangingWalkableObstacles(&log, climb, *solid);
    rcFilterLedgeSpans(&log, height, climb, *solid);
    rcFilterWalkableLowHeightSpans(&log, height, *solid);

    auto result = std::make_unique<Bake>();
    result->settings = *settings;
    const int least_cells = settings->min_region_area / (cell * cell);
    const bool built =
        rcBuildCompactHeightfield(&log, height, climb, *solid, *open) &&
        rcErodeWalkableArea(&log, std::ceil(settings->radius / cell - slack), *open) &&
        (settings->watershed
             ? rcBuildDistanceField(&log, *open) && rcBuildRegions(&log, *open, 0, least_cells, 400)
             : rcBuildRegionsMonotone(&log, *open, 0, least_cells, 400)) &&
        rcBuildContours(&log, *open, 1.3f, 12 / cell, *contours) &&
        rcBuildPolyMesh(&log, *contours, DT_VERTS_PER_POLYGON, *result->polygons) &&
        rcBuildPolyMeshDetail(&log, *result->polygons, *open, 6 * cell, settings->height_error, *result->detail);
    return built ? result.release() : nullptr;
}

extern "C" void destroy(Bake* bake) { delete bake; }

extern "C" int triangle_count(const Bake* bake) { return bake->detail->ntris; }

extern "C" void copy_triangles(const Bake* bake, float* corners) {
    const rcPolyMeshDetail& detail = *bake->detail;
    for (const unsigned* part = detail.meshes; part < detail.meshes + 4 * detail.nmeshes; part += 4)
        for (unsigned triangle = part[2]; triangle < part[2] + part[3]; ++triangle)
            for (int corner = 0; corner < 3; ++corner, corners += 3)
                dtVcopy(corners, detail.verts + 3 * (part[0] + detail.tris[4 * triangle + corner]));
}

// The length of each straightened path, or infinity where it is not complete.
extern "C" bool find_paths(const Bake* bake, const float* starts, const float* goals, int count, double* lengths) {
    dtNavMesh mesh;
    dtNavMeshQuery query;
    if (!open_in_detour(*bake, mesh) || dtStatusFailed(query.init(&mesh, 65535))) return false;
    const dtQueryFilter filter;
    const float reach[3] = {0.1f, 1, 0.1f};
    const int most = bake->polygons->npolys + 2;
    std::vector<dtPolyRef> corridor(most);
    std::vector<float> corners(3 * most);
    for (int pair = 0; pair < count; ++pair) {
        dtPolyRef first = 0, last = 0;
        float start[3], goal[3];
        int polygons = 0, turns = 0;
        query.findNearestPoly(starts + 3 * pair, reach, &filter, &first, start);
        query.findNearestPoly(goals + 3 * pair, reach, &filter, &last, goal);
        lengths[pair] = INFINITY;
        if (!first || !last) continue;
        query.findPath(first, last, start, goal, &filter, corridor.data(), &polygons, most);
        if (polygons == 0 || corridor[polygons - 1] != last) continue;
        query.findStraightPath(start, goal, corridor.data(), polygons, corners.data(), nullptr, nullptr, &turns, most);
        lengths[pair] = 0;
        for (int turn = 1; turn < turns; ++turn) lengths[pair] += dtVdist(&corners[3 * turn - 3], &corners[3 * turn]);
    }
    return true;
}

// One of Detour's small queries for each row, after locating its start. The order is that of `PROBES` in recast.py.
// Each result is a position and a distance, or NaN off the mesh; for reachability the distance is 1 or 0.
extern "C" bool probe(const Bake* bake, int question, const float* starts, const float* goals, int count, float* results) {
    enum { kSample, kRay, kEdge, kMove, kIsland, kReachable };
    dtNavMesh mesh;
    dtNavMeshQuery query;
    const int most = bake->polygons->npolys + 16;
    if (!open_in_detour(*bake, mesh) || dtStatusFailed(query.init(&mesh, most))) return false;
    const dtQueryFilter filter;
    const float reach[3] = {0.1f, 1, 0.1f};
    std::vector<dtPolyRef> passed(most);
    for (int row = 0; row < count; ++row) {
        const float* goal = goals + 3 * row;
        float *result = results + 4 * row, start[3], normal[3], fraction;
        dtPolyRef first = 0, last = 0;
        int size = 0;
        query.findNearestPoly(starts + 3 * row, reach, &filter, &first, start);
        dtVcopy(result, start);
        result[3] = first ? 0 : NAN;
        if (!first) continue;
        if (question == kRay) {
            query.raycast(first, start, goal, &filter, &fraction, normal, passed.data(), &size, most);
            dtVlerp(result, start, goal, dtMin(fraction, 1.0f));
        } else if (question == kEdge) {
            query.findDistanceToWall(first, start, 1000, &filter, result + 3, result, normal);
        } else if (question == kMove) {
            query.moveAlongSurface(first, start, goal, &filter, result, passed.data(), &size, most);
        } else if (question == kReachable) {
            query.findNearestPoly(goal, reach, &filter, &last, result);
            if (last) query.findPath(first, last, start, result, &filter, passed.data(), &size, most);
            result[3] = size > 0 && passed[size - 1] == last;
            continue;
        }
        if (size > 0) query.getPolyHeight(passed[size - 1], result, result + 1);
        if (question != kEdge) result[3] = dtVdist(starts + 3 * row, result);
    }
    return true;
}
