// Detour's tile cache over flat ground, behind a C interface, for benchmarks/detour_world.py.

#include <DetourNavMeshBuilder.h>
#include <DetourTileCache.h>
#include <DetourTileCacheBuilder.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <vector>

#include "detour_crowd.cpp"

namespace {

// Layers stay uncompressed, which is the fastest that the cache can be.
struct Copier : dtTileCacheCompressor {
    int maxCompressedSize(int size) override { return size; }
    dtStatus compress(const unsigned char* from, int size, unsigned char* to, int, int* written) override {
        std::memcpy(to, from, *written = size);
        return DT_SUCCESS;
    }
    dtStatus decompress(const unsigned char* from, int size, unsigned char* to, int most, int* written) override {
        std::memcpy(to, from, *written = std::min(size, most));
        return DT_SUCCESS;
    }
};

struct Arena : dtTileCacheAlloc {
    std::vector<unsigned char> bytes = std::vector<unsigned char>(1 << 24);
    size_t used = 0;
    void reset() override { used = 0; }
    void* alloc(size_t size) override {
        used += (size + 15) / 16 * 16;
        return used > bytes.size() ? nullptr : &bytes[used - (size + 15) / 16 * 16];
    }
    void free(void*) override {}
};

struct Flagger : dtTileCacheMeshProcess {
    void process(dtNavMeshCreateParams* tile, unsigned char*, unsigned short* flags) override {
        std::fill_n(flags, tile->polyCount, 1);
    }
};

constexpr int kLongestPath = 4096;
constexpr float kReach[3] = {10, 2, 10}, kNearby[3] = {1, 2, 1};

}  // namespace

struct World {
    dtNavMesh mesh;
    dtTileCache cache;
    dtNavMeshQuery query;
    dtQueryFilter filter;
    Copier copier;
    Arena arena;
    Flagger flagger;
    std::map<int, dtObstacleRef> obstacles;
    std::map<std::pair<int, int>, std::vector<unsigned char>> streamed;
    int requests = 0;

    dtPolyRef locate(const float* point, float* found) {
        dtPolyRef polygon = 0;
        query.findNearestPoly(point, kNearby, &filter, &polygon, found);
        if (!polygon) query.findNearestPoly(point, kReach, &filter, &polygon, found);
        return polygon;
    }
};

// `areas` has a square of `side` cells, with 0 where there is no ground. Area n costs n.
extern "C" World* create_world(const unsigned char* areas, int side, float cell, int tile, int most_obstacles) {
    auto* world = new World;
    const int tiles = side / tile;
    dtTileCacheParams settings{{0, 0, 0}, cell, 0.1f, tile, tile, 2, 0, 0.4f, 1.3f, tiles * tiles, most_obstacles};
    dtNavMeshParams layout{{0, 0, 0}, tile * cell, tile * cell, tiles * tiles, 1 << (22 - dtIlog2(dtNextPow2(tiles * tiles)))};
    if (dtStatusFailed(world->cache.init(&settings, &world->arena, &world->copier, &world->flagger) |
                       world->mesh.init(&layout) | world->query.init(&world->mesh, 65535)))
        return nullptr;
    for (int area = 1; area < DT_MAX_AREAS; ++area) world->filter.setAreaCost(area, area);
    const int steps[4][2] = {{-1, 0}, {0, 1}, {1, 0}, {0, -1}};
    for (int index = 0; index < tiles * tiles; ++index) {
        const int left = index % tiles * tile, bottom = index / tiles * tile;
        std::vector<unsigned char> heights(tile * tile), own(tile * tile), joins(tile * tile);
        for (int at = 0; at < tile * tile; ++at) {
            own[at] = areas[(bottom + at / tile) * side + left + at % tile];
            for (int way = 0; way < 4; ++way) {
                const int x = left + at % tile + steps[way][0], y = bottom + at / tile + steps[way][1];
                if (x < 0 || y < 0 || x >= side || y >= side || !areas[y * side + x]) continue;
                const bool is_inside = x >= left && y >= bottom && x < left + tile && y < bottom + tile;
                joins[at] |= 1 << (is_inside ? way : way + 4);
            }
        }
        const auto size = static_cast<unsigned char>(tile), last = static_cast<unsigned char>(tile - 1);
        dtTileCacheLayerHeader header{DT_TILECACHE_MAGIC, DT_TILECACHE_VERSION, left / tile, bottom / tile, 0,
                                      {left * cell, 0, bottom * cell}, {(left + tile) * cell, 1, (bottom + tile) * cell},
                                      0, 0, size, size, 0, last, 0, last};
        unsigned char* data = nullptr;
        int bytes = 0;
        dtBuildTileCacheLayer(&world->copier, &header, heights.data(), own.data(), joins.data(), &data, &bytes);
        world->cache.addTile(data, bytes, DT_COMPRESSEDTILE_FREE_DATA, nullptr);
        if (dtStatusFailed(world->cache.buildNavMeshTilesAt(header.tx, header.ty, &world->mesh))) return nullptr;
    }
    return world;
}

extern "C" void destroy_world(World* world) { delete world; }

extern "C" void commit(World* world) {
    for (bool is_done = false; !is_done;) world->cache.update(0, &world->mesh, &is_done);
    world->requests = 0;
}

extern "C" void put_obstacle(World* world, int key, float x, float y, float half) {
    if ((world->requests += 2) > 16) commit(world);  // more would overflow the cache's list of tiles to build
    const float low[3] = {x - half, -1, y - half}, high[3] = {x + half, 2, y + half};
    if (world->obstacles.count(key)) world->cache.removeObstacle(world->obstacles[key]);
    world->cache.addBoxObstacle(low, high, &world->obstacles[key]);
}

// A tile that comes back is not built again.
extern "C" void toggle_tile(World* world, int x, int y) {
    auto& kept = world->streamed[{x, y}];
    if (const dtMeshTile* tile = world->mesh.getTileAt(x, y, 0)) {
        if (kept.empty()) kept.assign(tile->data, tile->data + tile->dataSize);
        world->mesh.removeTile(world->mesh.getTileRef(tile), nullptr, nullptr);
    } else {
        world->mesh.addTile(kept.data(), kept.size(), 0, 0, nullptr);
    }
}

// The length of the path, or -1 if it is not complete.
extern "C" float find_path(World* world, float x, float y, float goal_x, float goal_y) {
    static dtPolyRef corridor[kLongestPath];
    static float corners[3 * kLongestPath];
    float start[3] = {x, 0, y}, goal[3] = {goal_x, 0, goal_y}, length = 0;
    const dtPolyRef first = world->locate(start, start), last = world->locate(goal, goal);
    int steps = 0, count = 0;
    world->query.findPath(first, last, start, goal, &world->filter, corridor, &steps, kLongestPath);
    if (steps == 0 || corridor[steps - 1] != last) return -1;
    world->query.findStraightPath(start, goal, corridor, steps, corners, nullptr, nullptr, &count, kLongestPath);
    for (int corner = 1; corner < count; ++corner) length += dtVdist(corners + 3 * corner - 3, corners + 3 * corner);
    return length;
}

extern "C" void price_crowd(World* world, dtCrowd* crowd) { *crowd->getEditableFilter(0) = world->filter; }

extern "C" void send_agent(World* world, dtCrowd* crowd, int agent, float x, float y) {
    float goal[3] = {x, 0, y};
    crowd->requestMoveTarget(agent, world->locate(goal, goal), goal);
}
