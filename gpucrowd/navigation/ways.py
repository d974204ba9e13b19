"""Lists the ways out of each region, with their widths and capacities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from gpucrowd.navigation.goals import link_ends
from gpucrowd.navigation.mesh import BORDER, BOTTLENECK, GRID, WAY_KINDS, Triangles, components
from gpucrowd.navigation.parts import Parts
from gpucrowd.navigation.paths import Seeds
from gpucrowd.navigation.records import (
    BIN_SCALE,
    BOARDING_GAP,
    DOOR,
    GAP,
    LIFT,
    OPENING,
    SEAM,
    WALL,
    Points,
    Regions,
    Ways,
)
from gpucrowd.scene.plan import Plan
from gpucrowd.structs import filled

# The people/(m·s) that a way is expected to pass, until a queue shows how many it does.
SPECIFIC_FLOW, STAIR_FLOW = 1.5, 1.0
STEP_DEPTH = 0.4  # m; the depth of an escalator's step
SHORTEST_WAY = 0.02  # m; a shorter edge of a seam is left over from rounding
ROOMY_BORDER = 1.2  # m; a wall's repulsion can keep people from a piece with less room
UNBOUNDED = 1e6  # m: the clear width where no wall limits it


class _Listed(NamedTuple):
    """Ways in no order. `edge` is an inner way's, or -1."""

    edge: NDArray
    region: NDArray
    exit: NDArray
    middle: NDArray  # (ways, 2)
    half: NDArray
    width: NDArray
    clear: NDArray


def list_ways(
    plan: Plan,
    mesh: Triangles,
    region: NDArray,
    across: NDArray,
    parts: Parts,
    points: Points,
    min_gap: float,
) -> tuple[Ways, Seeds]:
    """The ways in the order of their regions, and their seeds.

    Rows, bins, links and tolls are added later. Until `list_goals` replaces it, the `exit` of a
    part is the number of exits plus the number of its area.
    """
    start, end = mesh.place, mesh.place[mesh.end]
    length = np.hypot(*(end - start).T)
    opening, clear = _openings(mesh, length)
    edges = np.flatnonzero(np.isin(mesh.kind, WAY_KINDS) & (across >= 0))
    edges = edges[~np.isin(mesh.kind[edges], (SEAM, LIFT)) | (length[edges] >= SHORTEST_WAY)]
    middle, width = (start[edges] + end[edges]) / 2, length[edges]
    none = np.full(len(edges), -1)
    inner = _Listed(edges, region[edges // 3], none, middle, width / 2, width, clear[edges])
    exits, owner, seed = _exit_pieces(mesh, region, length, opening, clear, min_gap)
    owner, seed = np.append(owner, len(exits.edge) + parts.owner), np.append(seed, parts.seed)
    none, wide = np.full(len(parts.area), -1), np.full(len(parts.area), UNBOUNDED)
    goal = len(plan.exits) + parts.area
    stays = _Listed(none, parts.region, goal, parts.middle, parts.half, wide, wide)
    listed = _Listed._make(map(np.concatenate, zip(inner, exits, stays, strict=True)))
    order = np.argsort(listed.region, kind="stable")
    listed, number = _Listed._make(each[order] for each in listed), np.argsort(order)
    owner = number[np.concatenate([np.arange(len(edges)), len(edges) + owner])]
    by_way = np.argsort(owner, kind="stable")
    first_seed = np.searchsorted(owner[by_way], np.arange(len(order) + 1))

    edge, is_inner = listed.edge, listed.edge >= 0
    kind, ref = np.where(is_inner, mesh.kind[edge], OPENING), mesh.ref[edge]
    area = np.maximum(listed.exit - len(plan.exits), -1)
    gate = np.where(kind == DOOR, ref, np.where(area < 0, listed.exit, -1))
    is_flight = np.array([floor.is_flight for floor in plan.floors])
    flight = np.where((kind == SEAM) & is_flight[ref * (kind == SEAM)], ref, -1)
    point = _service_points(plan, points, gate, np.where(kind == LIFT, ref, -1))
    flight[kind == LIFT] = [plan.lifts[k].floor for k in points.lift[point[kind == LIFT]]]
    has_belt = np.array([floor.belt != 0 for floor in plan.floors])
    escalator = np.where(flight >= 0, flight, mesh.floor[edge // 3])
    escalator[(kind != SEAM) | ~has_belt[escalator]] = -1
    along = (end[edge] - start[edge]) / length[edge, None] * is_inner[:, None]
    beyond = np.where(is_inner, across[edge], -1)
    back = _ways_back(mesh, listed, beyond, region)
    clear = np.where(back >= 0, np.minimum(listed.clear, listed.clear[back]), listed.clear)
    clear[_cramped(np.flatnonzero(kind == BORDER), listed.region, region[beyond], clear)] = 0
    discharge = [each.line.length for each in plan.landings if each.is_discharge]
    lift = points.lift[point[kind == LIFT]]
    clear[kind == LIFT] = np.minimum(clear[kind == LIFT], np.array(discharge)[lift])
    whole = {"region": listed.region, "exit": listed.exit, "gate": gate, "flight": flight}
    whole |= {"back": back, "beyond": beyond, "area": area, "point": point, "escalator": escalator}
    real = {
        "x": listed.middle[:, 0],
        "y": listed.middle[:, 1],
        "nx": along[:, 1],
        "ny": -along[:, 0],
    }
    real |= {"half": listed.half, "clear": clear}
    real["capacity"] = _capacities(plan, mesh, listed, region, gate, beyond)
    real["capacity"][point >= 0] = 1 / points.mean[point[point >= 0]]
    for floor in np.flatnonzero(has_belt).tolist():
        breadth = float(np.mean([seam.edge.length for seam in plan.seams if seam.flight == floor]))
        per_metre = belt_capacity(abs(plan.floors[floor].belt), breadth) / breadth
        real["capacity"][escalator == floor] = per_metre * listed.width[escalator == floor]
    real["toll"] = np.zeros(len(edge))
    ways = filled(
        Ways,
        0,
        total=np.int32(len(edge)),
        inner=np.int32(len(edges)),
        **{name: each.astype(np.int32) for name, each in whole.items()},
        **{name: each.astype(np.float32) for name, each in real.items()},
    )
    return ways, Seeds(first_seed, np.concatenate([edges, seed])[by_way])


def belt_capacity(speed: float, width: float) -> float:
    """The people/s that an escalator takes: each row needs a step, and each of its people a gap.

    A step holds one person if it is 0.6 m wide, and two if 1 m. A wider escalator counts as
    several, one for each whole metre.
    """
    abreast = min(max(2.5 * width - 0.5, 1), 2)
    return max(int(width + 0.01), 1) * abreast / (STEP_DEPTH / speed + abreast * BOARDING_GAP)


def _service_points(plan: Plan, points: Points, gate: NDArray, landing: NDArray) -> NDArray:
    """The service point of each way, from its gate or its lift's landing; or -1."""
    of_gate = np.full(len(plan.exits) + len(plan.doors) + 1, -1)
    of_gate[points.gate[points.gate >= 0]] = np.flatnonzero(points.gate >= 0)
    of_landing = np.full(len(plan.landings) + 1, -1)
    called = [k for k, each in enumerate(plan.landings) if not each.is_discharge]
    of_landing[called] = np.flatnonzero(points.lift >= 0)
    return np.maximum(of_gate[gate], of_landing[landing])


def _openings(mesh: Triangles, length: NDArray) -> tuple[NDArray, NDArray]:
    """For each edge, a label for the opening between walls that it is in, and its clear width."""
    walled = np.zeros(mesh.point.max(initial=0) + 1, np.bool_)
    end, solid = mesh.point[mesh.end], np.isin(mesh.kind, (WALL, GAP))
    walled[mesh.point[solid]] = walled[end[solid]] = True
    edges = np.flatnonzero(np.isin(mesh.kind, (OPENING, DOOR, SEAM, LIFT, BOTTLENECK)))
    edge, point = np.tile(edges, 2), np.concatenate([mesh.point[edges], end[edges]])
    edge, point = edge[~walled[point]], point[~walled[point]]
    keys = np.stack([point, mesh.kind[edge], mesh.ref[edge]])
    order = np.lexsort(keys)
    same = ~np.diff(keys[:, order]).any(axis=0)
    paired = edges[mesh.twin[edges] >= 0]
    a = np.concatenate([edge[order][:-1][same], paired])
    b = np.concatenate([edge[order][1:][same], mesh.twin[paired]])
    opening = components(len(length), a, b)
    width = np.bincount(opening, length / np.where(mesh.twin < 0, 1, 2))[opening]
    room = np.zeros(opening.max(initial=-1) + 1)
    np.maximum.at(room, opening, mesh.room)
    room = np.where(mesh.kind == OPENING, room[opening], mesh.room)
    return opening, np.minimum(np.where(mesh.kind == BORDER, UNBOUNDED, width), room)


def _exit_pieces(
    mesh: Triangles,
    region: NDArray,
    length: NDArray,
    opening: NDArray,
    clear: NDArray,
    min_gap: float,
) -> tuple[_Listed, NDArray, NDArray]:
    """The ways of the exits, the way of each of their seeds, and those seeds.

    In each region an exit has a way for each opening in a wall, and one for its lines and its area.
    An opening narrower than `min_gap` gets no way.
    """
    edge, exit = mesh.exit_edges.T
    within, its_exit = mesh.exit_areas.T
    covered = np.isin(edge // 3 * 2**20 + exit, within * 2**20 + its_exit)
    slit = (mesh.twin[edge] < 0) & (clear[edge] < min_gap - 2 * GRID)
    edge, exit = edge[~(covered | slit)], exit[~(covered | slit)]
    seed, triangle = np.concatenate([edge, -1 - within]), np.concatenate([edge // 3, within])
    in_wall = np.pad(mesh.twin[edge] < 0, (0, len(within)))
    keys = [
        region[triangle],
        np.concatenate([exit, its_exit]),
        np.where(in_wall, opening[seed * in_wall], -1),
    ]
    (regions, exits, _), owner = np.unique(keys, axis=1, return_inverse=True)
    owner, count = owner.ravel(), len(exits)

    places = mesh.place[np.concatenate([edge, mesh.end[edge], *(3 * within + k for k in range(3))])]
    of_place = np.concatenate([owner[: len(edge)]] * 2 + [owner[len(edge) :]] * 3)
    low, high = np.full((count, 2), np.inf), np.full((count, 2), -np.inf)
    np.minimum.at(low, of_place, places)
    np.maximum.at(high, of_place, places)
    clearance = np.full(count, UNBOUNDED)
    clearance[owner[in_wall]] = clear[seed[in_wall]]
    width = np.bincount(owner[: len(edge)], length[edge], count)
    half = np.hypot(*(high - low).T) / 2
    # A zone's border can cut a sliver off an opening, from which the jamb keeps people away.
    sliver = (clearance < UNBOUNDED) & (width < np.minimum(min_gap, clearance) - 2 * GRID)
    clearance[sliver] = 0
    listed = _Listed(np.full(count, -1), regions, exits, (low + high) / 2, half, width, clearance)
    return listed, owner, seed


def _ways_back(mesh: Triangles, ways: _Listed, beyond: NDArray, region: NDArray) -> NDArray:
    """For each way, the same way in the other direction; or -1."""
    inner = np.flatnonzero(ways.edge >= 0)
    of_edge = np.full(len(mesh.twin) + 1, -1)
    of_edge[ways.edge[inner]] = inner
    back = np.where(ways.edge >= 0, of_edge[mesh.twin[ways.edge]], -1)
    for way in inner[mesh.kind[ways.edge[inner]] == SEAM]:
        others = np.arange(*np.searchsorted(ways.region, region[beyond[way]] + np.arange(2)))
        others = others[(ways.edge[others] >= 0) & (mesh.kind[ways.edge[others]] == SEAM)]
        apart = np.hypot(*(ways.middle[others] - ways.middle[way]).T)
        back[way] = others[apart.argmin()] if (apart < ways.half[way]).any() else -1
    return back


def _cramped(borders: NDArray, here: NDArray, there: NDArray, clear: NDArray) -> NDArray:
    """The pieces of borders that lie close by a wall, if a roomier one joins the same regions."""
    pair = np.unique([here[borders], there[borders]], axis=1, return_inverse=True)[1].ravel()
    roomiest = np.zeros(len(borders))
    np.maximum.at(roomiest, pair, clear[borders])
    return borders[clear[borders] < 0.9 * np.minimum(roomiest[pair], ROOMY_BORDER)]


def _capacities(
    plan: Plan, mesh: Triangles, ways: _Listed, region: NDArray, gate: NDArray, beyond: NDArray
) -> NDArray:
    """Each way's people/s: its width times the flow on its slower side, up to any max_flow."""
    stepped = np.array([floor.stepped for floor in plan.floors])[mesh.floor]
    flow = np.where(stepped, STAIR_FLOW, SPECIFIC_FLOW) * mesh.pace
    own = flow[np.searchsorted(region, ways.region)]
    width = np.maximum(ways.width, np.minimum(ways.clear, 1))  # a short piece of a wide opening
    capacity = width * np.where(beyond >= 0, np.minimum(own, flow[beyond]), own)
    limits = np.array([each.max_flow for each in (*plan.exits, *plan.doors)] + [np.inf])
    return np.minimum(capacity, limits[gate])


def with_tables(ways: Ways, regions: Regions, region_of: NDArray, longest: NDArray) -> Ways:
    """The ways with room for their queues' bins and their links."""
    bins = np.sqrt(BIN_SCALE * longest).astype(np.int64) + 1
    links = np.where(ways.exit < 0, np.diff(regions.way_start)[region_of[ways.beyond]], 0)
    bin_start, link_start = (np.append(0, np.cumsum(n)).astype(np.int32) for n in (bins, links))
    return ways._replace(
        bin_start=bin_start, link_start=link_start, link=np.empty(link_start[-1], np.float32)
    )


def with_rows(ways: Ways, regions: Regions, region_of: NDArray) -> Ways:
    """The ways with their rows, numbered from the exits outward.

    Costs spread fastest in that order.
    """
    way, onward = link_ends(regions, ways, region_of[ways.beyond])
    graph = csr_array((ways.link, (onward, way)), (ways.total, ways.total))
    distance = dijkstra(
        graph, indices=np.flatnonzero((ways.exit >= 0) & (ways.area < 0)), min_only=True
    )
    inner = np.flatnonzero(ways.exit < 0)
    of_row = inner[np.argsort(distance[inner], kind="stable")].astype(np.int32)
    row = np.full(ways.total, -1, np.int32)
    row[of_row] = np.arange(len(of_row))
    return ways._replace(row=row, of_row=of_row)
