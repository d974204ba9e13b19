"""Tells the user what became of the map's features: guesses, doubts, notices and traces."""

from collections import Counter

import numpy as np
import shapely
from shapely import LineString, MultiPolygon, Point

from gpucrowd.importing.draft import Draft, Guess, TracedShape
from gpucrowd.importing.maps import osm
from gpucrowd.importing.maps.drawn import UNMARKED
from gpucrowd.importing.maps.ends import WayEnd
from gpucrowd.importing.maps.features import LEVEL, MapFeature, add_doubt, of_kind, tree_of, union
from gpucrowd.importing.maps.gates import BarrierGate
from gpucrowd.importing.options import Options
from gpucrowd.scene.areas import merged_lines, polygons
from gpucrowd.scene.messages import counted, listed


def add_traces(features: list[MapFeature], floor: MultiPolygon, draft: Draft) -> None:
    """Add the features to the picture. Bridges and passages are cut out of the obstacles."""
    solid = union(
        feature.surface() for feature in of_kind(features, "building", "water", "verge", "post")
    )
    draft.traces += [TracedShape(LEVEL, "obstacle", piece) for piece in polygons(solid - floor)]
    draft.traces += [
        TracedShape(LEVEL, "wall", feature.shape) for feature in of_kind(features, "barrier")
    ]
    draft.traces += [
        TracedShape(LEVEL, "stair", feature.surface()) for feature in features if feature.is_steps
    ]
    unused = of_kind(features, "lawn", "unknown", "left out")
    draft.traces += [
        TracedShape(LEVEL, "left out", feature.shape) for feature in unused if feature.shape.length
    ]


def report_widths(features: list[MapFeature], options: Options, draft: Draft) -> None:
    ways = [feature for feature in of_kind(features, "floor") if feature.is_line]
    guessed = [way for way in ways if way.width_from != "tag"]
    if guessed and options.width is None:
        defaults = osm.PATH_WIDTHS | osm.ROAD_WIDTHS
        kinds = Counter(way.what for way in guessed if way.width_from != "lanes")
        widths = [
            f"{kind} {defaults.get(kind, defaults['footway']):g} m"
            for kind, _ in kinds.most_common()
        ]
        if any(way.width_from == "lanes" for way in guessed):
            widths.insert(0, f"a lane {osm.LANE_WIDTH:g} m")
        text = f"the widths of {len(guessed):,} of {counted(len(ways), 'way')}: {listed(widths, 8)}"
        draft.guesses.append(Guess(text, "--width METRES"))
    unread = [way.shape for way in ways if way.width_from == "bad tag"]
    text = (
        f"the width of {counted(len(unread), 'way')} is no length from 0.1 to 60 m, and is "
        "guessed; correct it in the map"
    )
    add_doubt(draft, "floor", text, unread)
    if any(way.what in osm.ROAD_WIDTHS for way in ways):
        draft.notices.append(
            "roads are floor, as if the traffic were stopped, and unmapped ground is not"
        )


def report_left_out(features: list[MapFeature], floor: MultiPolygon, draft: Draft) -> None:
    reasons = Counter(feature.what for feature in of_kind(features, "left out"))
    if lawns := len(of_kind(features, "lawn")):
        reasons['parks, lawns or car parks, which the property "gpucrowd": "floor" lets in'] = lawns
    for reason, count in sorted(reasons.items()):
        draft.notices.append(f"left out {counted(count, 'feature')}: {reason}")
    hidden = [
        p.shape for p in of_kind(features, "left out") if p.is_street and p.what == osm.INDOORS
    ]
    hidden = [shape for shape in hidden if floor.intersects(shape)]
    text = (
        f"left out {counted(len(hidden), 'way')} from the street into a building or under the "
        "ground; if people can leave by one, add an exit there with --open"
    )
    add_doubt(draft, "exit", text, hidden)
    sunk = [
        feature.shape
        for feature in of_kind(features, "left out")
        if feature.what == osm.BELOW_GROUND
    ]
    sunk = [shape for shape in sunk if floor.intersects(shape.buffer(-1))]
    text = (
        f"people walk over {counted(len(sunk), 'building')} with a layer under 0; give each that "
        'stands above the ground the property "gpucrowd": "obstacle"'
    )
    add_doubt(draft, "walls", text, sunk)
    unknown = [feature.shape for feature in of_kind(features, "unknown")]
    text = (
        f"left out {counted(len(unknown), 'line')} of unknown meaning; give each the property "
        '"gpucrowd": "wall", "exit", "way" or "ignore"'
    )
    add_doubt(draft, "walls", text, unknown)


def report_drawn(features: list[MapFeature], draft: Draft) -> None:
    areas = [feature for feature in of_kind(features, "floor") if not feature.is_line]
    unmarked = [feature.shape for feature in areas if feature.what == UNMARKED]
    if unmarked:
        text = f"{counted(len(unmarked), 'polygon')} with no known property became floor"
        draft.guesses.append(Guess(text, 'the property "gpucrowd": "obstacle"'))
    tree = tree_of(areas)
    # An unsure feature inside another area adds nothing to the floor, so it may have been drawn as
    # an obstacle.
    unsure = [feature for feature in of_kind(features, "floor") if feature.is_unsure]
    shapes = [feature.shape for feature in unsure if not feature.is_line]
    nested = [shape for shape in shapes if tree.query(shape, "covered_by").size > 1]
    text = (
        f"took {counted(len(nested), 'polygon')} within another as floor; give each that is in "
        'the way the property "gpucrowd": "obstacle"'
    )
    add_doubt(draft, "walls", text, nested)
    shapes = [feature.shape for feature in unsure if feature.is_line]
    nested = [shape for shape in shapes if tree.query(shape.centroid, "within").size]
    text = (
        f"took {counted(len(nested), 'line')} across an area as floor; give each that is in the "
        'way the property "gpucrowd": "wall"'
    )
    add_doubt(draft, "walls", text, nested)


def report_steps(features: list[MapFeature], floor: MultiPolygon, draft: Draft) -> None:
    steps = [
        feature.shape
        for feature in features
        if feature.is_steps and floor.intersects(feature.shape)
    ]
    text = (
        f"steps in {counted(len(steps), 'place')} became level floor, where people walk faster "
        "than on stairs; to slow them, put [[zones]] there"
    )
    add_doubt(draft, "stair", text, steps)


def report_blocked(
    features: list[MapFeature],
    gates: list[BarrierGate],
    ends: list[WayEnd],
    floor: MultiPolygon,
    draft: Draft,
) -> None:
    """Warn of the places where a way's centre line leaves the floor, with no way round nearby."""
    ways = [feature for feature in of_kind(features, "floor") if feature.is_line]
    shapely.prepare(floor)
    off_floor = union(way.shape for way in ways if not floor.covers(way.shape)) - floor
    tree = tree_of(ways)
    shut = shapely.STRtree([gate.middle for gate in gates if gate.is_shut])
    loose = shapely.STRtree([end.point for end in ends])
    blocked = []
    for gap in merged_lines(off_floor):
        overshoots = gap.length < 3 and loose.query(gap, "dwithin", 0.01).size
        if not overshoots and not shut.query(gap, "dwithin", 0.5).size:
            width = max(ways[i].width for i in tree.query(gap, "dwithin", 0.01))
            blocked += [] if _leads_past(floor, gap, width) else [gap]
    text = (
        f"ways are blocked in {counted(len(blocked), 'place')} by a building, water or a barrier, "
        "or are too narrow; if people pass there, map a passage, a bridge or a gate"
    )
    add_doubt(draft, "floor", text, blocked)


def _leads_past(floor: MultiPolygon, gap: LineString, width: float) -> bool:
    """Whether one piece of the floor beside a stretch of a way reaches both its ends."""
    beside = gap.buffer(width / 2 + 1, quad_segs=2)
    nearby = shapely.make_valid(shapely.clip_by_rect(floor, *beside.bounds), method="structure")
    pieces = np.array(polygons(nearby & beside), object)
    distances = shapely.distance(pieces[:, None], shapely.points(gap.coords)[[0, -1]])
    reach = np.minimum(distances.min(axis=0, initial=np.inf), width / 2) + 0.01
    return bool((distances <= reach).all(axis=1).any())


def report_gates(gates: list[BarrierGate], floor: MultiPolygon, draft: Draft) -> None:
    gates = [gate for gate in gates if floor.dwithin(gate.middle, 1)]
    shut = [gate for gate in gates if gate.is_shut]
    opened = [gate for gate in gates if not gate.is_shut]
    if shut:
        text = f"{counted(len(shut), 'gate')} shut, {places([gate.middle for gate in shut])}"
        draft.guesses.append(Guess(text, "--open X,Y"))
    if opened:
        text = f"{counted(len(opened), 'gate')} open, {places([gate.middle for gate in opened])}"
        draft.guesses.append(Guess(text, "--shut X,Y"))
    draft.traces += [TracedShape(LEVEL, "wall", gate.wall()) for gate in shut]
    passed = [gate.middle for gate in shut if gate.can_be_passed(floor)]
    text = (
        f"people can walk round {counted(len(passed), 'shut gate')}, as the map has no fence "
        "beside it; if there is one, add it to the obstacles"
    )
    add_doubt(draft, "door", text, passed)
    slow = [gate.middle for gate in opened if osm.limits_flow(gate.feature)]
    text = (
        f"took {counted(len(slow), 'turnstile')} or the like as a plain gap; give its door a "
        "max_flow"
    )
    add_doubt(draft, "door", text, slow)


def places(points: list[Point]) -> str:
    return "at " + listed([f"({point.x:.0f}, {point.y:.0f})" for point in points], 3)
