"""Reads a feature's properties as tags, and lengths as people type them."""

import re
from typing import Any

Tags = dict[str, str]

_NUMBER = r"\d+(?:[.,]\d+)?|[.,]\d+"
_METRES = {
    **dict.fromkeys(["", "m", "meter", "meters", "metre", "metres"], 1.0),
    **dict.fromkeys(["'", "′", "ft", "feet", "foot"], 0.3048),
    **dict.fromkeys(['"', "″", "in", "inch", "inches"], 0.0254),
    "cm": 0.01,
    "mm": 0.001,
}


def tags_of(properties: dict[str, Any]) -> Tags:
    """A feature's tags, as text with keys in lower case.

    Exporters put tags among the properties, in an object, or in a string of "key"=>"value".
    """
    found = dict(properties)
    for key in ("tags", "other_tags", "all_tags"):
        nested = found.pop(key, None)
        if isinstance(nested, str):
            nested = dict(re.findall(r'"([^"\\]{1,255})"\s*=>\s*"((?:[^"\\]|\\.){0,999})"', nested))
            nested = {k: re.sub(r"\\(.)", r"\1", value) for k, value in nested.items()}
        if isinstance(nested, dict):
            found |= nested
    texts = {key.lower(): _text(value) for key, value in found.items()}
    return {key: text for key, text in texts.items() if text}


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):  # OSMnx lists the values of the ways that it has merged
        return ";".join(_text(each) for each in value if not isinstance(each, list))
    text = str(value).strip() if isinstance(value, str | int | float) else ""
    return "" if text == "nan" else text


def has(tags: Tags, key: str) -> bool:
    """Whether the tag is there with any value but one that means no."""
    return tags.get(key, "no").lower() not in ("no", "n", "false", "f", "0", "0.0", "none", "null")


def is_yes(tags: Tags, key: str) -> bool:
    return tags.get(key, "").lower() in ("yes", "y", "true", "t", "1", "1.0")


def numbers(text: str) -> list[float]:
    """The numbers in a tag such as `level`, `layer` or `lanes`, as in "0;-1"."""
    return [float(each) for each in re.findall(r"(?<!\d)-?\d{1,3}(?:\.\d+)?", text[:100])]


def metres(text: str) -> float | None:
    """Reads "2,5", "250 cm", "ca. 3m" and 6'6". Of a range or a list it takes the least."""
    text = re.sub(r"^(~|<|>|ca\.?|approx\.?|about)\s*", "", text[:100].lower())
    if feet := re.fullmatch(rf"(\d+)\s*(?:'|′|ft)\s*({_NUMBER})\s*(?:\"|″|''|in)?", text):
        return int(feet[1]) * 0.3048 + float(feet[2].replace(",", ".")) * 0.0254
    lengths, unit = [], ""
    for piece in reversed(re.split(r";|-|–|\.\.| to ", text)):  # "2-3 ft" has its unit last
        match = re.fullmatch(rf"({_NUMBER})\s*(\D*?)\.?", piece.strip())
        if not match or match[2] not in _METRES:
            return None
        unit = match[2] or unit
        lengths.append(float(match[1].replace(",", ".")) * _METRES[unit])
    return min(lengths)


def stated_width(tags: Tags, *keys: str) -> float | None:
    """The first width in `keys`, `width` or `est_width` that lies between 0.1 and 60 m.

    A value outside that range has probably lost its unit.
    """
    widths = (metres(tags.get(key, "")) for key in (*keys, "width", "est_width"))
    return next((width for width in widths if width and 0.1 <= width <= 60), None)
