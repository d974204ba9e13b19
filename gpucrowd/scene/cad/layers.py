"""What a CAD layer or block holds, going by the names that architects usually give them.

It recognises the layer codes of the American Institute of Architects, such as A-WALL and A-GLAZ,
and plain words in the main European and East Asian languages.
"""

import functools
import re
import unicodedata
from typing import Literal

LayerRole = Literal[
    "wall", "column", "door", "window", "opening", "stair", "floor", "exit", "furniture"
]

# On a layer whose name does not say what it holds, a shorter line may be the leaf of a door.
SHORTEST_WALL = 1.5  # m

# Words for annotations, for what lies above or below the storey, and for what is demolished.
_NOT_BUILT = (
    r"anno\w*|dims?|dimensions?|text\w*|txt|notes?|iden|tags?|labels?|sym[bs]?|symbols?|signs?"
    r"|signage|numbers?|schedules?|legend|grid\w*|axis|axes|cntr|cent(er|re)(lines?)?|defpoints"
    r"|demo|demoli\w*|abbruch|removed?|above|below|ovhd|overhead|head|headers?|lintels?|beams?"
    r"|roofs?|clng|ceilings?|stem|footers?|footings?|fndn|foundations?|fnsh|finish\w*"
    r"|bema(ss|ß)ung|beschriftung|cot(e|a|ation)s?|elev|elevations?|sect|sections?|detl|details?"
    r"|lite|lights?|lighting|routes?|paths?|travel"
)
# The first that matches decides, so "A-WALL-DOOR" holds doors and "A-FLOR-STRS" stairs.
_WORDS: dict[LayerRole, str] = {
    "exit": r"exits?|entrances?|entry|entries|(not)?ausg[aä]nge?|eing[aä]nge?|sorties?|entrees?"
    r"|salidas?|entradas?|uscit[ae]|ingress[oi]|(uit|in)gang(en)?|saidas?",
    "door": r"doors?|(innen|aussen)?tue?r(en|e)?|portes?|puertas?|portas?|deur(en)?|dorr?(ar|er)?"
    r"|drzwi|dvere|двер\w*|gates?",
    "window": r"windows?|wind|wins?|glaz\w*|glass?|cwmg|curt\w*|fenster|fenetres?|ventanas?"
    r"|finestr[ae]|janelas?|ramen|raam|fonster|okn[ao]|окн[ао]",
    "opening": r"openings?|opng|o(e)?ffnung(en)?|ouvertures?|menuiseries?|carpinterias?|kozijn(en)?"
    r"|infissi|serramenti|esquadrias?|про[её]м\w*",
    "stair": r"stairs?|stair(case|way|well)s?|strs|steps|treppen?|stiegen?|escaliers?|escaleras?"
    r"|scal[ae]|escadas?|trap(pen|pa|por)?|schody|лестниц\w*",
    "furniture": r"furn\w*|case|casework|fixt\w*|pfix|eqpm|equipment|seats?|seating|desks?|tables?"
    r"|mo(e)?bel|mo(e)?blierung|mobilier|muebles|mobiliario|arred[io]|meubel\w*|мебель",
    "column": r"cols?|columns?|colu|pillars?|piers?|stu(e)?tzen?|poteaux?|pilar(es)?|columnas?"
    r"|pilastr[io]|kolom(men)?|колонн\w*|obstacles?|voids?|luftraum",
    "wall": r"\w*walls?|walling|prtn|partitions?|\w*w(a|ae)nd(e|en)?|mauer\w*|murs?|cloisons?"
    r"|muros?|pared(es|e)?|tabiques?|mur[ie]|paret[ie]|tramezzi|muur|muren|vagg(ar)?|vegg(er)?"
    r"|scian[ay]|sten[ay]|стен\w*|перегород\w*|hral|railings?|fences?|barriers?",
    "floor": r"walkable\w*",
}
# Words in scripts that set no space between them.
_CJK_WORDS: dict[LayerRole, str] = {
    "exit": "出口|入口|출구",
    "opening": "门窗|門窗|建具|창호",
    "door": "门|門|扉|ドア",
    "window": "窗|窓",
    "stair": "楼梯|樓梯|階段|계단",
    "furniture": "家具|가구",
    "column": "柱|기둥",
    "wall": "墙|牆|壁|벽",
}
# These must be a layer's whole name: "Ground floor" names a storey, and "A-FLOR" holds lines of any
# kind.
_FLOOR = r"floors?|floor (outline|area|plate)|a flor otln|boden|sol|suelo|vloer"


def short_name(layer: str) -> str:
    """A layer's name without the prefix that an external reference adds."""
    return re.split(r"\$\d+\$|\|", layer)[-1]


def _words(layer: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", short_name(layer)).casefold()
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", spaced))
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFC", bare))


@functools.lru_cache(maxsize=4096)
def is_annotation(layer: str) -> bool:
    """Whether a layer holds notes, or things above or below the storey, or demolished ones."""
    return any(re.fullmatch(_NOT_BUILT, word) for word in _words(layer))


def speaks_of_walls(layer: str) -> bool:
    """Whether a name has a word for walls, even if it is an annotation like "Walls - Section"."""
    return any(re.fullmatch(_WORDS["wall"], word) for word in _words(layer))


@functools.lru_cache(maxsize=4096)
def role_of(layer: str) -> LayerRole | None:
    """What a layer or a block holds, going by its name.

    Returns None for an unknown name, and for annotations such as "A-DOOR-IDEN".
    """
    if is_annotation(layer):
        return None
    name, words = short_name(layer), _words(layer)

    def has(pattern: str) -> bool:
        return any(re.fullmatch(pattern, word) for word in words)

    found = [role for role, pattern in _WORDS.items() if has(pattern)]
    found += [role for role, signs in _CJK_WORDS.items() if re.search(signs, name)]
    if "door" in found and "window" in found:
        return "opening"
    if found == ["opening"] and has("flor|floors?|slabs?"):
        return "column"  # a hole in the floor
    ends_in_wall = bool(words) and re.fullmatch(_WORDS["wall"], words[-1])
    if ends_in_wall and not {"door", "window", "opening"} & set(found):  # "Stair walls"
        return "wall"
    if found[:1] == ["exit"] and len(found) > 1:  # "Entrance doors", "Exit stairs"
        return found[1]
    if found:
        return found[0]
    return "floor" if re.fullmatch(_FLOOR, " ".join(words)) else None
