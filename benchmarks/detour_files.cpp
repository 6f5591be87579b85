// Detour behind a C interface, for benchmarks/detour_files.py: it opens a tile set, and answers from it.

#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include <DetourAlloc.h>
#include <DetourCommon.h>
#include <DetourNavMesh.h>
#include <DetourNavMeshQuery.h>

namespace {

constexpr int kMostNodes = 65535;
constexpr int kHabitatSettingsBytes = 56;

struct Peer {
    dtNavMesh mesh;
    dtNavMeshQuery query;
    dtQueryFilter filter;
};

struct SetHeader {
    int32_t magic, version, tiles;
    dtNavMeshParams params;
};

struct TileRecord {
    uint32_t reference;
    int32_t size;
};

}  // namespace

// Null if Detour refuses the file or any tile. As in Detour's own loaders, the content is trusted.
extern "C" Peer* open_set(const unsigned char* content) {
    SetHeader header;
    std::memcpy(&header, content, sizeof header);
    content += sizeof header + (header.version == 2 ? kHabitatSettingsBytes : 0);
    auto peer = std::make_unique<Peer>();
    if (dtStatusFailed(peer->mesh.init(&header.params))) return nullptr;
    for (int i = 0; i < header.tiles; ++i) {
        TileRecord record;
        std::memcpy(&record, content, sizeof record);
        auto* data = static_cast<unsigned char*>(dtAlloc(record.size, DT_ALLOC_PERM));
        std::memcpy(data, content + sizeof record, record.size);
        content += sizeof record + record.size;
        if (dtStatusFailed(peer->mesh.addTile(data, record.size, DT_TILE_FREE_DATA, record.reference, nullptr))) {
            dtFree(data);
            return nullptr;
        }
    }
    return dtStatusFailed(peer->query.init(&peer->mesh, kMostNodes)) ? nullptr : peer.release();
}

extern "C" void close_set(Peer* peer) { delete peer; }

extern "C" void set_area_cost(Peer* peer, int area, float cost) { peer->filter.setAreaCost(area, cost); }

// Each point's nearest place on the mesh, area and flags, as five numbers. They are left alone where there is none.
extern "C" void locate(Peer* peer, const float* points, int count, const float* reach, float* found) {
    const dtQueryFilter& filter = peer->filter;
    for (int i = 0; i < count; ++i, found += 5) {
        dtPolyRef polygon = 0;
        peer->query.findNearestPoly(points + 3 * i, reach, &filter, &polygon, found);
        unsigned char area;
        unsigned short flags;
        if (!polygon) continue;
        peer->mesh.getPolyArea(polygon, &area);
        peer->mesh.getPolyFlags(polygon, &flags);
        found[3] = area, found[4] = flags;
    }
}

// A path that is not complete has infinite length; NaN if that is because the search ran out of nodes.
extern "C" void find_paths(Peer* peer, const float* starts, const float* goals, int count, const float* reach,
                           double* lengths) {
    const dtQueryFilter& filter = peer->filter;
    std::vector<dtPolyRef> corridor(kMostNodes);
    std::vector<float> corners(3 * kMostNodes);
    for (int i = 0; i < count; ++i) {
        lengths[i] = INFINITY;
        dtPolyRef first = 0, last = 0;
        float start[3], goal[3];
        peer->query.findNearestPoly(starts + 3 * i, reach, &filter, &first, start);
        peer->query.findNearestPoly(goals + 3 * i, reach, &filter, &last, goal);
        if (!first || !last) continue;

        int steps = 0, corner_count = 0;
        const dtStatus status =
            peer->query.findPath(first, last, start, goal, &filter, corridor.data(), &steps, kMostNodes);
        if (steps == 0 || corridor[steps - 1] != last) {
            if (dtStatusDetail(status, DT_OUT_OF_NODES)) lengths[i] = NAN;
            continue;
        }
        peer->query.findStraightPath(start, goal, corridor.data(), steps, corners.data(), nullptr, nullptr,
                                     &corner_count, kMostNodes);
        lengths[i] = 0;
        for (int corner = 1; corner < corner_count; ++corner)
            lengths[i] += dtVdist(&corners[3 * (corner - 1)], &corners[3 * corner]);
    }
}
