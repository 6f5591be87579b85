// Detour behind a C interface, for benchmarks/detour.py: one tile, and batches of path queries.

#include <algorithm>
#include <cmath>
#include <memory>
#include <vector>

#include <DetourCommon.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshBuilder.h>
#include <DetourNavMeshQuery.h>
#include <DetourNode.h>

namespace {

constexpr int kMostNodes = 65535;
constexpr float kQuantisedExtent = 65000;

struct Peer {
    dtNavMesh mesh;
    dtNavMeshQuery query;
    std::vector<dtPolyRef> corridor;
    std::vector<float> corners;
    int bytes = 0;
};

int closed_nodes(const dtNodePool& pool) {
    int closed = 0;
    for (int index = 1; index <= pool.getNodeCount(); ++index)
        closed += (pool.getNodeAtIdx(index)->flags & DT_NODE_CLOSED) != 0;
    return closed;
}

}  // namespace

// `vertices` holds (x, y, z), each from 0 to `extent`. `polygons` holds six corners, then six neighbours.
extern "C" Peer* create_peer(const float* vertices, int vertex_count, const unsigned short* polygons,
                             int polygon_count, float extent) {
    const float cell = extent / kQuantisedExtent;
    std::vector<unsigned short> quantised(3 * vertex_count);
    for (int i = 0; i < 3 * vertex_count; ++i) quantised[i] = std::lround(vertices[i] / cell);
    const std::vector<unsigned short> flags(polygon_count, 1);
    const std::vector<unsigned char> areas(polygon_count, 0);

    dtNavMeshCreateParams params{};
    params.verts = quantised.data();
    params.vertCount = vertex_count;
    params.polys = polygons;
    params.polyFlags = flags.data();
    params.polyAreas = areas.data();
    params.polyCount = polygon_count;
    params.nvp = DT_VERTS_PER_POLYGON;
    dtVset(params.bmax, extent, extent, extent);
    params.cs = params.ch = cell;
    params.buildBvTree = true;

    auto peer = std::make_unique<Peer>();
    unsigned char* data = nullptr;
    if (!dtCreateNavMeshData(&params, &data, &peer->bytes)) return nullptr;
    if (dtStatusFailed(peer->mesh.init(data, peer->bytes, DT_TILE_FREE_DATA))) return nullptr;
    // The builder takes only 16-bit coordinates. Put the true ones back, so both sides search the same level.
    std::copy_n(vertices, 3 * vertex_count, peer->mesh.getTileAt(0, 0, 0)->verts);
    // A search has at most one node a polygon, so it never runs out.
    if (dtStatusFailed(peer->query.init(&peer->mesh, std::min(polygon_count + 16, kMostNodes)))) return nullptr;
    peer->corridor.resize(polygon_count + 2);
    peer->corners.resize(3 * (polygon_count + 2));
    return peer.release();
}

extern "C" void destroy_peer(Peer* peer) { delete peer; }

extern "C" int tile_bytes(const Peer* peer) { return peer->bytes; }

// Locates, searches and straightens. Lengths are in the ground plane, and infinite where a path is not complete.
// `expanded` may be null.
extern "C" void find_paths(Peer* peer, const float* starts, const float* goals, int count, float reach,
                           float height_reach, double* lengths, int* expanded) {
    const dtQueryFilter filter;
    const float extents[3] = {reach, height_reach, reach};
    const int room = static_cast<int>(peer->corridor.size());
    for (int i = 0; i < count; ++i) {
        lengths[i] = INFINITY;
        dtPolyRef first = 0, last = 0;
        float start[3], goal[3];
        peer->query.findNearestPoly(starts + 3 * i, extents, &filter, &first, start);
        peer->query.findNearestPoly(goals + 3 * i, extents, &filter, &last, goal);
        if (!first || !last) continue;

        int steps = 0, corner_count = 0;
        peer->query.findPath(first, last, start, goal, &filter, peer->corridor.data(), &steps, room);
        if (expanded && first != last) expanded[i] = closed_nodes(*peer->query.getNodePool());
        if (steps == 0 || peer->corridor[steps - 1] != last) continue;

        float* corners = peer->corners.data();
        peer->query.findStraightPath(start, goal, peer->corridor.data(), steps, corners, nullptr, nullptr,
                                     &corner_count, room);
        lengths[i] = 0;
        for (int corner = 1; corner < corner_count; ++corner)
            lengths[i] += dtVdist2D(corners + 3 * (corner - 1), corners + 3 * corner);
    }
}
