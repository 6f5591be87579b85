"""Detour's tile sets, as RecastDemo, recast4j, recast-navigation-js and habitat-sim store them."""
