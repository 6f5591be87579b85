// DetourCrowd behind a C interface, for benchmarks/crowd.py. It walks on a tile that detour_paths.cpp built.

#include <DetourCommon.h>
#include <DetourCrowd.h>
#include <DetourNavMeshQuery.h>

// Agents get the options of Recast's own demo, with its high quality of avoidance.
extern "C" dtCrowd* create_crowd(dtNavMesh* mesh, const float* starts, const float* goals, int count, float radius,
                                 float speed, float acceleration) {
    dtCrowd* crowd = dtAllocCrowd();
    if (!crowd || !crowd->init(count, radius, mesh)) return nullptr;
    dtObstacleAvoidanceParams high = *crowd->getObstacleAvoidanceParams(0);
    high.velBias = 0.5f;
    high.adaptiveDivs = 7;
    high.adaptiveRings = 3;
    high.adaptiveDepth = 3;
    crowd->setObstacleAvoidanceParams(0, &high);

    dtCrowdAgentParams agent{};
    agent.radius = radius;
    agent.height = 2;
    agent.maxSpeed = speed;
    agent.maxAcceleration = acceleration;
    agent.collisionQueryRange = 12 * radius;
    agent.pathOptimizationRange = 30 * radius;
    agent.separationWeight = 2;
    agent.updateFlags =
        DT_CROWD_ANTICIPATE_TURNS | DT_CROWD_OBSTACLE_AVOIDANCE | DT_CROWD_OPTIMIZE_VIS | DT_CROWD_OPTIMIZE_TOPO;
    for (int i = 0; i < count; ++i) {
        dtPolyRef polygon = 0;
        float goal[3];
        crowd->getNavMeshQuery()->findNearestPoly(goals + 3 * i, crowd->getQueryHalfExtents(), crowd->getFilter(0),
                                                  &polygon, goal);
        if (crowd->addAgent(starts + 3 * i, &agent) != i || !crowd->requestMoveTarget(i, polygon, goal)) {
            dtFreeCrowd(crowd);
            return nullptr;
        }
    }
    return crowd;
}

extern "C" void destroy_crowd(dtCrowd* crowd) { dtFreeCrowd(crowd); }

extern "C" void step_crowd(dtCrowd* crowd, float dt) { crowd->update(dt, nullptr); }

extern "C" void read_positions(dtCrowd* crowd, float* positions) {
    for (int i = 0; i < crowd->getAgentCount(); ++i) dtVcopy(positions + 3 * i, crowd->getAgent(i)->npos);
}
