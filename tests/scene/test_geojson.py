import json
import os
import subprocess
import sys

import numpy as np
import pytest
import shapely
from shapely import LineString, box

from gpucrowd.scene.files import Files
from gpucrowd.scene.geojson import Projection
from gpucrowd.scene.messages import Where
from gpucrowd.scene.shapes import ShapeReader
from gpucrowd.scene.spec import ShapeFile
from tests.needs import need_module, with_checkout
from tests.scene.rooms import ROOM, refusal, room, walkable

DOOR = {"gpucrowd": "door", "name": "D12"}


def collection(*features, **members):
    """Each feature is a geometry, or a geometry and its properties."""
    pairs = [each if isinstance(each, tuple) else (each, None) for each in features]
    features = [
        {"type": "Feature", "geometry": shape.__geo_interface__, "properties": properties}
        for shape, properties in pairs
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members}).encode()


def read(data, role="walkable", projection=None, units=None):
    projection = projection and Projection(projection, Where("a.toml"))
    reader = ShapeReader(Files({"a.geojson": data}), projection)
    return reader.read(ShapeFile(file="a.geojson", units=units), role, Where("a.toml"))


def on_ground(shape, longitude, latitude):
    """A shape in metres east and north of a place, in degrees."""
    ground = need_module("pyproj").Geod(ellps="WGS84")

    def place(xy):
        start = np.full(len(xy), longitude), np.full(len(xy), latitude)
        return np.column_stack(
            ground.fwd(*start, np.degrees(np.arctan2(*xy.T)), np.hypot(*xy.T))[:2]
        )

    return shapely.transform(shape, place)


def test_a_walkable_file_marks_doors_in_its_own_units():
    data = collection(box(0, 0, 1000, 800), (LineString([(500, 0), (500, 800)]), DOOR))
    drawing = read(data, units="cm")
    assert drawing.parts == [ROOM]
    assert drawing.doors == [("D12", LineString([(5, 0), (5, 8)]))]
    as_obstacles = read(data, "obstacles", units="cm")
    assert (as_obstacles.parts, as_obstacles.doors) == ([ROOM], [])


def test_a_door_that_is_no_straight_line_is_refused():
    data = collection(ROOM, (box(4, 0, 5, 8), DOOR))
    assert '"D12" must be a LineString of two points, near (4.50, 4.00)' in refusal(read, data)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"name": "app", "version": 1}', "JSON of another kind, with no features and no geometry"),
        ("[1]", "JSON of another kind"),
        ('{"type": "Topology", "objects": {}, "arcs": []}', "it is TopoJSON; open it in QGIS"),
        ('{"version": 0.6, "elements": []}', "Overpass's own JSON"),
        ('{"features": [{"attributes": {}, "geometry": {"rings": []}}]}', "it is Esri JSON"),
        ('<?xml version="1.0"?><osm version="0.6"/>', "OpenStreetMap's XML"),
        ('{"type": "Feature"}\n{"type": "Feature"}', "a feature on each line"),
        ('{"features": [{"geometry": {"coordinates": []}}]}', "features[0] has no geometry with"),
        ('{"features": [3]}', "features[0] is not a feature"),
        ('{"type": "Polygon", "coordinates": [[1]]}', "is a damaged Polygon"),
        pytest.param("[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_file_that_is_not_geojson_is_named_for_what_it_is(content, cause):
    assert cause in refusal(read, content.encode())


def test_degrees_without_a_projection_are_refused_with_both_remedies():
    message = refusal(read, collection(box(151.20, -33.86, 151.21, -33.85)))
    assert "`gpucrowd import`" in message
    assert 'projection = "EPSG:32756"' in message


@pytest.mark.parametrize(
    ("place", "projection"),
    [
        ((10, 53.5), "EPSG:32632"),
        ((-70.6, -33.4), "EPSG:32719"),
        ((179.99995, -16.8), "EPSG:32760"),
    ],
)
def test_a_projection_gives_every_file_in_degrees_its_true_size(place, projection):
    shapes = {"a": ROOM, "b": box(2, 2, 4, 4), "c": LineString([(10, 3), (10, 5)])}
    files = {f"{k}.geojson": collection(on_ground(shape, *place)) for k, shape in shapes.items()}
    scene = room("a.geojson", "c.geojson", ["b.geojson"], files, projection=projection)
    assert walkable(scene).area == pytest.approx(76, rel=0.003)
    assert scene.plan.exits[0].width == pytest.approx(2, rel=0.003)


def test_a_projection_leaves_metres_alone_and_reprojects_web_mercator():
    pyproj = need_module("pyproj")
    for plan in (ROOM, box(565_000, 5_934_000, 565_010, 5_934_008)):
        assert read(collection(plan), projection="EPSG:32632").parts == [plan]
    mercator = pyproj.Transformer.from_crs(4326, 3857, always_xy=True).transform
    plan = shapely.transform(on_ground(ROOM, 10, 53.5), mercator, interleaved=False)
    data = collection(plan, crs={"properties": {"name": "urn:ogc:def:crs:EPSG::3857"}})
    assert read(data, projection="EPSG:32632").parts[0].area == pytest.approx(80, rel=0.003)


@pytest.mark.parametrize(
    ("projection", "cause"),
    [
        ("EPSG:999999", "unknown coordinate system"),
        ("EPSG:4326", "its unit is the degree"),
        ("EPSG:2263", "its unit is the US survey foot"),
    ],
)
def test_a_bad_projection_is_refused_though_no_file_needs_it(projection, cause):
    need_module("pyproj")
    message = refusal(room, projection=projection)
    assert cause in message and message.split(": ")[1] == "projection"


@pytest.mark.parametrize(
    ("place", "projection"),
    [((10, 53.5), "EPSG:3857"), ((10, 0), "EPSG:3857"), ((10, 53.5), "EPSG:32636")],
)
def test_a_projection_that_is_off_scale_at_the_place_is_refused(place, projection):
    message = refusal(read, collection(on_ground(ROOM, *place)), projection=projection)
    assert "is off scale by" in message
    assert 'use "EPSG:32632"' in message


def test_projecting_turns_the_network_off_and_restores_the_setting(monkeypatch):
    pyproj = need_module("pyproj")
    setting, seen, real = [True], [], pyproj.Transformer.from_crs
    monkeypatch.setattr(pyproj.network, "is_network_enabled", lambda: setting[-1])
    monkeypatch.setattr(pyproj.network, "set_network_enabled", setting.append)
    monkeypatch.setattr(
        pyproj.Transformer, "from_crs", lambda *a, **k: seen.append(setting[-1]) or real(*a, **k)
    )
    read(collection(on_ground(ROOM, 10, 53.5)), projection="EPSG:32632")
    assert set(seen) == {False}
    assert setting[-1] is True


def test_a_scene_with_no_projection_does_not_import_pyproj():
    program = (
        "import sys; from gpucrowd.scene import build_scene;"
        "build_scene({'geometry': {'walkable': 'a.json'}, 'exits': [{'shape': [(0, 1), (0, 2)]}]},"
        f"{{'a.json': {collection(ROOM)!r}}}); sys.exit('pyproj' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], env=os.environ | with_checkout(), check=True)
