"""Small scenes, and checks by shapely and scipy that share nothing with the placement."""

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from gpucrowd.people import populate
from gpucrowd.scene import build_scene

ROOM = shapely.box(0, 0, 20, 20)  # people's positions are local: from -10 to 10 m


def scene_of(*crowds, walkable=ROOM, files=None, **keys):
    """A scene for placing people. Nobody walks in it, so its two exits share one small area."""
    way_out = walkable.representative_point().buffer(0.1)
    document = {
        "geometry": {"walkable": walkable.wkt},
        "exits": [{"name": name, "shape": way_out.wkt} for name in ("north", "south")],
        "crowds": list(crowds),
    }
    return build_scene(document | keys, files or {}, label="hall.toml")


def people_of(*crowds, seed=1, **keys):
    return populate(scene_of(*crowds, **keys), seed)


def positions(people):
    return np.column_stack([people.x, people.y])


def assert_clear_of_walls(scene, people):
    area = scene.plan.floors[0].area
    assert shapely.contains_xy(area, people.x, people.y).all()
    assert (
        shapely.distance(area.boundary, shapely.points(positions(people))) >= people.radius
    ).all()


def overlaps(people):
    xy = positions(people)
    a, b = KDTree(xy).query_pairs(1.0, output_type="ndarray").T
    touch = np.linalg.norm(xy[a] - xy[b], axis=1) < people.radius[a] + people.radius[b]
    return list(zip(a[touch].tolist(), b[touch].tolist(), strict=True))


def group_sizes(people):
    ties = people.relations
    graph = coo_array((ties.strength, (ties.a, ties.b)), shape=(len(people), len(people)))
    sizes = np.bincount(connected_components(graph, directed=False)[1])
    return sizes[sizes > 1]


def tie_lines(people):
    xy = positions(people)
    return shapely.linestrings(np.stack([xy[people.relations.a], xy[people.relations.b]], axis=1))


def seat_rows(angle):
    """Ten rows of 0.5 x 12 m between 5 cm backs, and an aisle along one end."""
    rows = [shapely.box(0, 0.55 * row, 12, 0.55 * row + 0.5) for row in range(10)]
    block = shapely.union_all([*rows, shapely.box(-1, 0, 0, 5.45)])
    return shapely.affinity.rotate(block, angle, origin=(0, 0))
