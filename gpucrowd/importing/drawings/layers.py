"""Decides what each layer of a drawing holds, by the user's options or else by its name."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from gpucrowd.importing.draft import Guess
from gpucrowd.importing.options import Options
from gpucrowd.scene.cad.file import CadFile
from gpucrowd.scene.cad.layers import LayerRole, is_annotation, role_of, short_name
from gpucrowd.scene.messages import Where, listed, quoted, unknown

_OPTIONS: dict[LayerRole, str] = {
    "wall": "walls",
    "door": "doors",
    "window": "windows",
    "floor": "floor",
    "exit": "exits",
}
_GUESSES: dict[LayerRole, tuple[str, str]] = {
    "wall": ("walls are on", "--walls LAYER"),
    "column": ("columns and obstacles are on", "--skip LAYER"),
    "door": ("doors are on", "--doors LAYER"),
    "window": ("windows are on", "--windows LAYER"),
    "opening": ("doors and windows are together on", "--skip LAYER, --open X,Y, --shut X,Y"),
    "exit": ("exits are marked on", "--exits LAYER, --skip LAYER"),
    "stair": ("stairs, which nobody crosses unless they span a passage, are on", "--skip LAYER"),
    "furniture": ("furniture is on", "--skip LAYER"),
}


class Layers:
    """The roles of a drawing's layers, by their case-folded names.

    `role` maps each layer that is used to its role. `chosen` holds those that the user has named.
    """

    def __init__(self, cad: CadFile, options: Options, where: Where) -> None:
        self._cad, self._where = cad, where
        self.present = sorted(layer for layer, count in cad.layers.items() if count)
        if not self.present:
            raise where.error("its model space is empty")
        self.skipped = self._matching("skip", options.skip)
        self.role: dict[str, LayerRole] = {}
        for role, option in _OPTIONS.items():
            for layer in self._matching(option, getattr(options, option)):
                self.role[layer] = self._combined_role(layer, role)
        self.chosen = {*self.role, *self.skipped}
        replaced = {role for role, option in _OPTIONS.items() if getattr(options, option)}
        if not options.furniture:
            replaced.add("furniture")
        unclaimed = [name for name in self.present if name not in self.chosen | cad.hidden]
        for layer in unclaimed:
            if (named := role_of(cad.spelling[layer])) and named not in replaced:
                self.role[layer] = named
        if not self.of("wall", "floor"):
            self._take_the_only_layer([name for name in unclaimed if name not in self.role])

    def of(self, *roles: LayerRole) -> list[str]:
        return sorted(layer for layer, role in self.role.items() if role in roles)

    def spelt(self, layer: str) -> str:
        return self._cad.spelling.get(layer, layer)

    def is_unidentified(self, layer: str) -> bool:
        """Whether a layer is visible, and neither the user nor its name tells what it holds."""
        name = self.spelt(layer)
        is_known = layer in self.chosen or role_of(name) or is_annotation(name)
        return not is_known and layer not in self._cad.hidden

    def named(self, layers: Sequence[str], most: int = 8) -> str:
        names = [quoted(short_name(self._cad.spelling[layer])) for layer in layers]
        return f"the layer{'s' * (len(names) != 1)} {listed(names, most)}"

    def guesses(self) -> list[Guess]:
        return [
            Guess(f"{text} {self.named(layers)}", option)
            for role, (text, option) in _GUESSES.items()
            if (layers := [layer for layer in self.of(role) if layer not in self.chosen])
        ]

    def _matching(self, option: str, patterns: Sequence[str]) -> list[str]:
        """The layers that an option's patterns match.

        Case is ignored, the prefix of an external reference is optional, and `*` is a wildcard.
        """
        found = []
        for pattern in patterns:
            wanted = pattern.strip().casefold()
            matches = [layer for layer in self.present if wanted in (layer, short_name(layer))]
            matches = matches or [layer for layer in self.present if fnmatchcase(layer, wanted)]
            if not matches:
                names = [short_name(self._cad.spelling[layer]) for layer in self.present]
                raise self._where.error(f"--{option}: {unknown('or empty layer', pattern, names)}")
            found += matches
        return found

    def _combined_role(self, layer: str, role: LayerRole) -> LayerRole:
        """The role of a layer that the user may have named under two options.

        A layer of both walls and doors counts as walls, and its doors are found by their swings.
        """
        earlier = self.role.get(layer, role)
        is_mixed = role == "window" and role_of(self.spelt(layer)) == "opening"
        if is_mixed or {earlier, role} == {"door", "window"}:
            return "opening"
        if earlier != role and earlier != "wall":
            both = f"--{_OPTIONS.get(earlier, 'doors')} and --{_OPTIONS[role]}"
            raise self._where.error(f"{self.named([layer])} is given as both {both}")
        return earlier

    def _take_the_only_layer(self, layers: list[str]) -> None:
        layers = [layer for layer in layers if not is_annotation(self._cad.spelling[layer])]
        if len(layers) != 1:
            raise self._where.error(
                "no layer that is shown has a usual name for walls; choose among "
                f"{self.named(self.present, 40)} with --walls LAYER"
            )
        self.role[layers[0]] = "wall"
