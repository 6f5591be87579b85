"""What each step reports."""

import pickle

from shapely import box

import navmesh as nm


def events_of(crowd, seconds):
    events = []
    for _ in range(10 * seconds):
        crowd.step(0.1)
        events += [(event.kind, event.link) for event in crowd.events]
    return events


def test_a_trip_over_a_link_and_through_a_door(send):
    mesh = nm.from_polygons([box(0, 0, 10, 4), box(14, 0, 24, 4)])
    link, door = mesh.add_link((9, 2), (15, 2)), mesh.add_obstacle(box(19, 0, 20, 4))
    crowd, agent = send(mesh, (1, 2), (23, 2))
    assert crowd.events == []
    assert events_of(crowd, 9) == [("link_entered", link), ("link_left", link), ("blocked", None)]
    door.remove()
    assert events_of(crowd, 4) == [("arrived", None)]
    agent.move((-2, 0))
    assert events_of(crowd, 4) == [] and agent.arrived
    agent.set_destination((16, 2))
    agent.is_stopped = True
    assert events_of(crowd, 5) == []
    agent.is_stopped = False
    assert events_of(crowd, 5) == [("arrived", None)]


def test_what_commands_bring_about_is_reported_by_the_next_step(send):
    mesh = nm.from_polygons([box(0, 0, 10, 4), box(14, 0, 24, 4)])
    link = mesh.add_link((9, 2), (15, 2))
    crowd, agent = send(mesh, (8, 2), (15, 2), auto_traverse_off_mesh_link=False)
    assert events_of(crowd, 5) == [("link_entered", link)]
    agent.complete_off_mesh_link()
    crowd.step(0.1)
    assert crowd.events == [nm.CrowdEvent("link_left", agent, link), nm.CrowdEvent("arrived", agent)]
    copy = pickle.loads(pickle.dumps(crowd))
    assert copy.events[0] == nm.CrowdEvent("link_left", copy.agents[0], copy.mesh.links[0])
    assert events_of(copy, 1) == []


def test_agents_may_be_removed_as_they_arrive(room):
    crowd, gone = nm.Crowd(room), []
    agents = crowd.add_agents(room.random_points(20, seed=1), radius=0.2)
    crowd.set_destinations((5, 5))
    while len(crowd) and crowd.time < 30:
        crowd.step(0.1)
        for event in crowd.events:
            if event.kind == "arrived":
                gone.append(event.agent)
                event.agent.remove()
    assert len(gone) == 20 and set(gone) == set(agents)
