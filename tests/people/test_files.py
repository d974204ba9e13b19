"""People and relations from CSV files, and from columns given in the scene."""

import csv
import io

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st

from gpucrowd import limits
from gpucrowd.errors import InputError
from gpucrowd.people import from_files, note_empty_files, populate
from gpucrowd.people.population import NEAREST, QUICKEST
from tests.people.scenes import ROOM, people_of, positions, scene_of

THREE = "id,x,y\n1,1,1\n2,2,2\n3,3,3\n"


def load(people, relations=None, *others, walkable=ROOM, **keys):
    files = {"p.csv": people if isinstance(people, bytes) else people.encode()}
    crowd = {"people": "p.csv"} | keys
    if relations is not None:
        files["r.csv"], crowd["relations"] = relations.encode(), "r.csv"
    return people_of(crowd, *others, files=files, walkable=walkable)


def ties(people):
    found = people.relations
    pairs = zip(people.id[found.a].tolist(), people.id[found.b].tolist(), strict=True)
    return dict(zip(pairs, found.strength.astype(float).round(3).tolist(), strict=True))


@pytest.mark.parametrize(
    "text",
    [
        "id,x,y\n7,1.5,2\n8,3.125,4\n",
        "id;x;y\n7;1,5;2\n8;3,125;4",
        "id;x;y\n7;1.5;2\n8;3.125;4",
        "id\tx\ty\n7\t1,5\t2\n8\t3,125\t4\n",
        "\ufeffid,x,y\r\n7,1.5,2\r\n8,3.125,4\r\n",
        "id,x,y\r7,1.5,2\r8,3.125,4\r",
        " Y , ID,X [m]\n 2 , 7 ,1.5\u00a0\n4,8,3.125\n",
        "\nid,x,y\n\n7,1.5,2\n,,\n  \n8,3.125,4\n,,\n",
        'Hall 2, "east; x, y\n\nsep=;\nid;x;y;;\n7;1,5;2;;\n8;3,125;4;;\n',
        ',id,note,x,y,age group\n0,7,"a, b\nc",1.5,2,old\n1,8,,3.125,4\n',
        '"id","x","y"\n"7","1,5", "2"\n"8","3,125","4"\n',
        "id,x,y\n7.0,1.5,2.0\n8.0,3.125,4.0\n",
        "id,x,y,# group size\n7,+1.5,2.,3\n8,3125E-3,4,3,\n",
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text):
    people = load(text)
    assert people.id.dtype == np.int64
    assert people.id.tolist() == [7, 8]
    assert (positions(people) + 10).tolist() == [[1.5, 2], [3.125, 4]]


@pytest.mark.parametrize("cell", ["1.234,5", "1,234.5", "1 234,5", "1'234.5"])
def test_unambiguous_thousands_separators_are_read(cell):
    people = load(f"id;x;y\n1;{cell};−5", walkable=shapely.box(1230, -10, 1240, 0))
    assert positions(people).tolist() == [[-0.5, 0]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header was found; it needs id, x, y"),
        ("1,2,3\n", "no header was found"),
        ("Title\nid,x,z\n1,2,3", "line 2: the header lacks y"),
        ("id,x,y,X\n1,2,3,4", "line 1: there are two columns x"),
        ("id,x (cm),y\n1,2,3", r'line 1: "x \(cm\)" must be in m'),
        ("id,x,y,Group ID\n1,2,3,4", 'line 1: is the column "Group ID" meant as group'),
        ("id,x,y,sped\n1,2,3,4", 'line 1: is the column "sped" meant as speed'),
        ("id,x,y\n1,2,5,3,5", "line 2: 5 cells under 3 headings: write 1.5 for 1,5"),
        ("id,x,y\n1,2,3\n2,4", "line 3: y is empty"),
        ('id,x,y\n"1,2,3\n2,4,5', "line 2: a quotation mark"),
        ("id;x;y\n1;2;3\n2;1.234;3", 'line 3: x "1.234" is ambiguous'),
        ("id;x;y\n1;2,5;3\n2;1.234;3", 'line 3: x "1.234" is ambiguous'),
        ("id\tx\ty\n1\t1,234\t3", 'line 2: x "1,234" is ambiguous'),
        ('id,x,y,note\n1,2,3,"a\nb"\n\n2,NaN,3', 'line 5: x "NaN" is not a number'),
        ("id,x,y\n1,1e999,3", "line 2: .* is not a number"),
        ("id,x,y\n1,1_0,3", "line 2: .* is not a number"),
        ("id,x,y\n1,\x1b[2J,3", r'line 2: x "\\x1b\[2J" is not a number'),
        ("id,x,y\nNaN,1,3", "line 2: NaN is not an id"),
        ("id,x,y\n1,2,3\n\n1,4,5", 'line 4: the id "1" is already used at p.csv: line 2'),
        ("id,x,y\n1,2,3\n2,21.5,3", r'line 3: "2" stands 1.500 m outside .* \(21.50, 3.00\)'),
        ("id,x,y\n1,0,3", "line 2: .* on the very edge"),
        ("id,x,y,speed\n1,2,3,\n2,2,3,7", "line 3: speed 7 lies outside 0.05 to 6 m/s"),
        ("id,x,y,exit\n1,2,3,nort", 'line 2: unknown exit "nort"; did you mean "north"'),
        ("id,x,y,level\n1,2,3,roof", 'line 2: unknown level "roof"'),
        ("id,x,y,profile\n1,2,3,giant", 'line 2: unknown profile "giant"'),
        ("id,x,y,group\n1,2,3,Lee\n2,2,3,lee", "line 3: .* only in case .* line 2"),
        ("id,x,y,group\n1,2,3,-1", "line 2: .* leave the cell empty"),
        (
            "id,x,y,group,exit\n1,2,3,g,\n2,2,3,g,north\n3,2,3,g,south",
            'line 4: group "g" .* "south" here and "north" at p.csv: line 3',
        ),
        ("id,x,y\n1,2,3\nJosé,2,3".encode("cp1252"), "line 3 is not UTF-8 text; save it as"),
    ],
)
def test_bad_people_are_refused_with_their_line(text, message):
    with pytest.raises(InputError, match=f"^p.csv: {message}"):
        load(text)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("1,9,family", 'line 2: no people file has the id "9"'),
        ("1,1,family", 'line 2: "1" is both a and b'),
        ("1,2,1.5", "line 2: relation 1.5 lies outside 0 to 1"),
        ("1,2,NaN", 'line 2: unknown relation "NaN"'),
        ("1,2,", "line 2: relation is empty"),
        ("1,2,famly", 'line 2: unknown relation "famly"; did you mean "family"'),
        ("1,2,family\n1,3,1\n2,1,0", "line 4: .* is 0 here, but 1 at r.csv: line 2"),
    ],
)
def test_bad_relations_are_refused_with_their_line(rows, message):
    with pytest.raises(InputError, match=f"^r.csv: {message}"):
        load(THREE, "a,b,relation\n" + rows)


def test_a_pair_that_is_listed_both_ways_has_one_tie_and_a_strength_of_0_has_none():
    people = load(THREE, "Relation;B;A\nFRIEND;1;2\n0,6;2;1\n0,25;2;3\n0;1;3")
    assert ties(people) == {(1, 2): 0.6, (2, 3): 0.25}


def test_a_relation_may_name_an_id_as_a_float_unless_that_is_an_id_too():
    assert ties(load(THREE, "a;b;relation\n1.0;3,00;1")) == {(1, 3): 1}
    seats = "id,x,y\n1,1,1\n1.0,2,2\n1.1,3,3"
    assert ties(load(seats, "a,b,relation\n1.0,1.1,1")) == {("1.0", "1.1"): 1}
    with pytest.raises(InputError, match=r'the id "1\.000"'):
        load(THREE, "a,b,relation\n1.000,2,1")


def test_any_kind_of_space_within_a_name_is_one_space():
    people = load("id,x,y,group\n1,1,1,table 1\n2,1,1,table\u00a01\n3,1,1,table  1")
    assert people.group.tolist() == [0, 0, 0]


def test_ids_match_in_any_script_and_either_form_of_an_accent():
    people = load(
        "id,x,y\nJos\u00e9,1,1\n王芳,2,2\n007,3,3\n7,4,4",
        "a,b,relation\nJose\u0301,王芳,1",
        {"count": 2},
    )
    assert people.id.tolist() == ["José", "王芳", "007", "7", "8", "9"]
    assert ties(people) == {("José", "王芳"): 1}


def test_generated_ids_follow_those_of_files_and_relations_reach_across_files():
    later = {"people": {"id": [40], "x": [5], "y": [5]}}
    people = load(THREE, "a,b,relation\n40,1,1", {"count": 2}, later)
    assert people.id.tolist() == [1, 2, 3, 41, 42, 40]
    assert ties(people) == {(1, 40): 1}
    with pytest.raises(InputError, match=r"crowds\[1\].people: row 1: .* at p.csv: line 3"):
        load(THREE, None, {"people": {"id": [2], "x": [5], "y": [5]}})


def test_an_empty_cell_takes_the_value_of_the_crowd():
    text = (
        "id,x,y,speed,Speed up,radius,delay,exit,profile\n"
        "1,1,1,2,,0.25,0,Quickest,\n2,1,1,,0.5,,,,child\n3,1,1,,,,7,nearest"
    )
    crowd = {"people": "p.csv", "speed": 1, "delay": 3, "exit": "south"}
    model = {"radius_min": 0.2, "radius_max": 0.2}
    people = people_of(crowd, files={"p.csv": text.encode()}, model=model)
    assert people.speed.tolist() == [2, 1, 1]
    # By default the speed up stairs is 0.49 of the speed, and a child has 0.8 of the radius.
    assert people.speed_up == pytest.approx([0.98, 0.5, 0.49])
    assert people.radius == pytest.approx([0.25, 0.16, 0.2])
    assert people.delay.tolist() == [0, 3, 7]
    assert people.exit.tolist() == [QUICKEST, 1, NEAREST]


def test_a_group_column_gives_groups_and_a_tie_to_each_member_with_no_stated_one():
    text = "id,x,y,group\n1,1,1,b\n2,1,1,\n3,1,1,b\n4,1,1,\n5,1,1,b\n6,1,1,a\n7,1,1,a"
    people = load(text, "a,b,relation\n1,3,family\n6,7,0", {"count": 1})
    assert people.group.tolist() == [0, 1, 0, 2, 0, 3, 3, -1]
    assert ties(people) == {(1, 3): 1, (1, 5): 0.6}


def test_a_level_comes_from_the_cell_or_the_crowd_and_is_needed_with_several():
    levels = [{"name": f"L{z}", "elevation": 4 * z, "walkable": ROOM.wkt} for z in (0, 1)]
    exits = [{"level": f"L{z}", "shape": "LINESTRING (1 0, 2 0)"} for z in (0, 1)]
    plan = {"geometry": None, "levels": levels, "exits": exits}
    crowd = {"people": {"id": [1, 2], "x": [1, 1], "y": [1, 1], "level": ["L0", None]}}
    assert people_of(crowd | {"level": "L1"}, **plan).floor.tolist() == [0, 1]
    with pytest.raises(InputError, match="row 2: the plan has several levels"):
        people_of(crowd, **plan)


def test_columns_from_python_must_be_complete():
    with pytest.raises(InputError, match="the column y is missing"):
        people_of({"people": {"id": [1], "x": [1]}})
    with pytest.raises(InputError, match="x has 2 values"):
        people_of({"people": {"id": [1], "x": [1, 2], "y": [1]}})


def test_a_file_with_a_header_alone_adds_nobody():
    assert len(load("id,x,y,group,exit\n", "a,b,relation")) == 0


def notices_about(people, relations):
    files = {"p.csv": people.encode(), "r.csv": relations.encode()}
    return note_empty_files(scene_of({"people": "p.csv", "relations": "r.csv"}, files=files))


@pytest.mark.parametrize(
    "form",
    [
        "{}",
        "{}\n",
        "\ufeff{}\r\n",
        "\n\n{}\n\n  \n,,\n",
        "\ufeff\r\nTitle\r\n{}\r\n\r\n",
        "{}\n\ufeff\n",
    ],
)
def test_a_file_with_a_header_alone_gives_a_notice_that_names_it(form):
    people, relations = form.format("id,x,y"), form.format("a,b,relation")
    no_people = "p.csv: it has a header but no rows, so it adds no people"
    no_relations = "r.csv: it has a header but no rows, so it adds no relations"
    assert len(load(people, relations)) == 0
    assert notices_about(people, relations) == [no_people, no_relations]
    assert notices_about(THREE, relations) == [no_relations]


@pytest.mark.parametrize("people", [THREE, "id,x,y\n\n\n1,1,1", "", "id,x\n", 'id,x,y\n"1'])
def test_a_file_that_has_rows_or_is_refused_gives_no_such_notice(people):
    assert notices_about(people, "a,b,relation\n1,2,1") == []


def test_too_many_people_or_relations_are_refused(monkeypatch):
    monkeypatch.setattr("gpucrowd.people.build.PEOPLE", from_files.PEOPLE._replace(limit=2))
    with pytest.raises(InputError, match="3 lines of people; the limit is 2"):
        load(THREE)
    monkeypatch.setattr(limits, "MAX_RELATIONS", 100)
    with pytest.raises(InputError, match="relations; the limit is 100"):
        people_of({"count": 100, "in_groups": 1, "group_size": 20})


@settings(max_examples=30)
@given(
    rows=st.dictionaries(
        st.text("abЖ王 ,;\t\"'1").map(lambda text: " ".join(text.split())).filter(bool),
        st.tuples(st.integers(1, 19_999), st.integers(1, 19_999)),
        min_size=1,
    ),
    style=st.sampled_from([",.", ";,", "\t."]),
)
def test_whatever_the_csv_module_writes_is_read_back(rows, style):
    text = io.StringIO()
    cells = [
        [name, *(str(v / 1e3).replace(".", style[1]) for v in xy)] for name, xy in rows.items()
    ]
    csv.writer(text, delimiter=style[0]).writerows([["id", "x", "y"], *cells])
    people = load(text.getvalue())
    assert list(map(str, people.id.tolist())) == list(rows)
    np.testing.assert_allclose(1e3 * (positions(people) + 10), list(rows.values()))


@settings(max_examples=80)
@given(st.text('0123456789,,,,.;"\n\r\x00 -e', max_size=30))
def test_any_text_is_read_or_refused(text):
    scene = scene_of({"people": "p.csv"}, files={"p.csv": f"id,x,y,speed\n{text}".encode()})
    try:
        people = populate(scene, 0)
    except InputError as error:
        assert str(error).startswith("p.csv: line")
    else:
        assert (abs(positions(people)) < 10).all()
