"""Enemies on a tile map that wander, chase the player on sight, and take cover from the player's torch.

It needs pygame. With --play, steer with the arrow keys and hold Space for the torch. Otherwise it plays a few
seconds by itself, and saves a picture.
"""

import sys

import numpy as np
import pygame

import navmesh as nm

TILE, RADIUS = 40, 12
MAP = """
####################
#......#...........#
#......#..##....#..#
#..##.....##....#..#
#..##...........#..#
#.......###........#
#...#...........##.#
#...#......#.......#
####################
"""
COLOURS = {"wander": "gold", "chase": "red", "hide": "orchid"}

floor = np.array([list(row) for row in MAP.split()]) == "."
mesh = nm.from_grid(floor, cell_size=TILE, agent_radius=RADIUS)
sight = nm.Sight(floor, cell_size=TILE, mesh=mesh)
crowd, random = nm.Crowd(mesh), np.random.default_rng(0)
enemies = [crowd.add_agent(place, speed=90, acceleration=600) for place in mesh.random_points(4, seed=random)]
moods = dict.fromkeys(enemies, "wander")


def think(enemy, player, has_torch):
    """Chase a player who is in sight, hide from one who has the torch, and otherwise wander."""
    is_seen = sight.can_see(enemy.position, player)
    if is_seen and not has_torch:
        moods[enemy] = "chase"
        enemy.set_destination(player)
    elif is_seen:
        nearby = mesh.distance_field(enemy.position, max_cost=6 * TILE)
        places = nearby.random_points(60, seed=random)
        cover = places[~sight.can_see(player, places)]
        if len(cover):
            moods[enemy] = "hide"
            enemy.set_destination(cover[nearby.distances(cover).argmin()])
    elif enemy.remaining_distance < RADIUS and not has_torch:
        moods[enemy] = "wander"
        enemy.set_destination(mesh.distance_field(enemy.position, 4 * TILE).random_points(1, seed=random)[0])


def draw(screen, player, has_torch):
    screen.fill("gray15")
    for y, x in np.argwhere(~floor):
        screen.fill("slategray", (x * TILE, y * TILE, TILE, TILE))
    for enemy in enemies:
        if sight.can_see(enemy.position, player):
            pygame.draw.line(screen, "gray50", enemy.position, player)
        pygame.draw.circle(screen, COLOURS[moods[enemy]], enemy.position, RADIUS)
    pygame.draw.circle(screen, "white" if has_torch else "skyblue", player, RADIUS)


is_played, size = "--play" in sys.argv, np.array(floor.shape[::-1]) * TILE
screen = pygame.display.set_mode(size) if is_played else pygame.Surface(size)
player, clock, frame = np.array([9.5, 4.5]) * TILE, pygame.time.Clock(), 0
while (not pygame.event.get(pygame.QUIT)) if is_played else (frame < 120):
    if is_played:
        keys = pygame.key.get_pressed()
        steer = keys[pygame.K_RIGHT] - keys[pygame.K_LEFT], keys[pygame.K_DOWN] - keys[pygame.K_UP]
        has_torch = keys[pygame.K_SPACE]
    else:
        steer, has_torch = (0.2, 0), frame > 30
    player = mesh.move(player, np.multiply(steer, 5))
    if frame % 10 == 0:
        for enemy in enemies:
            think(enemy, player, has_torch)
    crowd.step(1 / 30)
    draw(screen, player, has_torch)
    frame += 1
    if is_played:
        pygame.display.flip()
        clock.tick(30)

if not is_played:
    pygame.image.save(screen, "enemies.png")
    print(f"{np.sum(~sight.can_see(crowd.positions, player))} of {len(enemies)} enemies are out of sight")
