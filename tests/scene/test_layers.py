import pytest

from gpucrowd.scene.cad.layers import role_of

NAMES = {
    "wall": [
        "A-WALL",
        "xref-Door House$0$A-WALL-FULL",
        "base|Walls",
        "A-Außenwände",
        "MURS",
        "Stair walls",
        "墙体",
    ],
    "column": ["S-COLS", "Stützen", "A-FLOR-OPNG"],
    "door": ["A-DOOR", "A-WALL-DOOR", "Türen", "EntranceDoors", "A-GARAGE-DOOR", "Puertas"],
    "window": ["A-GLAZ", "A-GLAZ-CWMG", "Fenêtres", "window_1200"],
    "opening": ["A-OPENING", "Doors & Windows", "门窗"],
    "stair": ["A-FLOR-STRS", "Exit stairs"],
    "floor": ["Floor", "jps-walkablearea"],
    "exit": ["Entrance", "jps-exits"],
    "furniture": ["Furnitures", "A-FIXTURE", "I-FURN"],
    None: [
        "0",
        "A-DOOR-IDEN",
        "E-LITE-EXIT",
        "S-STEM-WALL",
        "A-WALL-DEMO",
        "Ground floor",
        "Structure",
        "A-FLOR",
    ],
}


@pytest.mark.parametrize("role", NAMES)
def test_layers_are_known_by_their_usual_names(role):
    assert [name for name in NAMES[role] if role_of(name) != role] == []
