"""A scene's own `[[warnings]]`, and what `check` makes of a scene that has no exit yet."""

import gpucrowd
from tests.scene.rooms import refusal, room

WARNING = {"kind": "stair", "message": "A stair was not understood.", "at": [4, 5]}


def test_a_scenes_warning_is_a_finding_with_a_mark_and_a_notice_of_runs(tmp_path):
    scene = room(warnings=[WARNING], crowds=[{"count": 1}])
    result = gpucrowd.check(scene, tmp_path / "plan.svg")
    (finding,) = result.findings
    assert (finding.severity, finding.kind) == ("warning", "stair")
    assert (finding.level, finding.x, finding.y) == ("ground", 4, 5)
    assert finding.message.endswith("A stair was not understood, near (4.00, 5.00)")
    assert "[1] stair" in (tmp_path / "plan.svg").read_text()
    assert not result.notices and scene.notices == (finding.message,)


def test_a_warning_must_lie_on_a_level_of_the_plan():
    assert 'warnings[0]: unknown level "loft"' in refusal(
        room, warnings=[WARNING | {"level": "loft"}]
    )
    assert "is not a position" in refusal(room, warnings=[WARNING | {"at": [1e300, 0]}])


def test_a_plan_with_no_exit_yet_gets_its_picture(tmp_path):
    path = tmp_path / "hall.toml"
    path.write_text("geometry.walkable = [[0, 0], [9, 0], [9, 6], [0, 6]]\n[[crowds]]\ncount = 5")
    result = gpucrowd.check(path, tmp_path / "plan.png")
    assert [(each.severity, each.kind) for each in result.findings] == [("error", "exit")]
    assert (result.area, result.people, result.notices) == (54, 5, ())
    assert (tmp_path / "plan.png").stat().st_size
    assert "it has no exit" in refusal(gpucrowd.load_scene, path)
