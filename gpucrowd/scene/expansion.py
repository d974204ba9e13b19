"""Writes out what a scene repeats, so that the builders get one table for each element.

An item is *typed* if the user wrote its table. It is *generated* if it comes from a level's
`repeat`, from a stair core or from a table with `levels`.
"""

from collections.abc import Iterator
from typing import Any

from gpucrowd import limits
from gpucrowd.limits import check_limit
from gpucrowd.scene.avoid import AVOID_KEYWORDS
from gpucrowd.scene.cores import Core, floors_in
from gpucrowd.scene.document import normalise, validate_table
from gpucrowd.scene.messages import Where, plain, quoted, unknown
from gpucrowd.scene.plan import Plan
from gpucrowd.scene.spec import Item, SceneSpec
from gpucrowd.scene.storeys import LevelNames, repeated

# The lists whose tables can take `levels`, each with its limit and the words for what it counts.
LIST_LIMITS = {
    "exits": (limits.MAX_EXITS, "exits"),
    "doors": (limits.MAX_DOORS, "doors"),
    "lines": (limits.MAX_LINES, "lines"),
    "zones": (limits.MAX_ZONES, "zones"),
    "places": (limits.MAX_PLACES, "places"),
    "refuges": (limits.MAX_REFUGES, "refuges"),
    "crowds": (limits.MAX_CROWDS, "crowds and sources"),
    "sources": (limits.MAX_CROWDS, "crowds and sources"),
}
_FLOORS = limits.MAX_FLOORS, "levels, stairs and ramps"
_PEOPLE = limits.MAX_PEOPLE, "people"
_LANDINGS = limits.MAX_LANDINGS, "doors of lifts"
FLIGHTS = ("stairs", "ramps", "escalators")
LISTS = ("levels", *FLIGHTS, "lifts", *LIST_LIMITS)
# An override that sets one key of a pair removes the other.
_EXCLUSIVE_KEYS = ({"count", "density"}, {"max_flow", "service"})
_NOT_OVERRIDDEN = ("name", "level", "levels", "repeat", "storey_height", "first")


class LongForm(SceneSpec):
    """A scene in which nothing repeats. Each item still knows where it was typed, for messages."""

    items: dict[str, list[Item]]
    enclosures: dict[str, list[str]]  # by storey: what the walls of its cores enclose, as WKT
    generated_from: dict[str, dict[str, list[str]]]  # as in `Expansion`

    def named(self, key: str) -> Iterator[Item]:
        return iter(self.items[key]) if key in self.items else super().named(key)

    def located(self, key: str, top: Where) -> Iterator[tuple[str, Any, Where]]:
        """Yields each item of a list as its name, table and `Where`. Refuses a repeated name."""
        names = set()
        for name, table, place, _ in self.named(key):
            where = top.key(place)
            if name in names:
                raise where.error(f"the name {quoted(name)} is used twice")
            names.add(name)
            yield name, table, where


class Expansion:
    """Every item of a scene's lists, typed or generated. It reads no shape and no file."""

    def __init__(self, spec: SceneSpec, where: Where) -> None:
        self.spec, self._where = spec, where
        self.items = {key: list(spec.named(key)) for key in LISTS}
        # For each list, `generated_from` maps a typed name to the names of the items that it
        # generates, and `generated` holds the names of all generated items.
        self.generated_from: dict[str, dict[str, list[str]]] = {key: {} for key in LISTS}
        self.generated: dict[str, set[str]] = {key: set() for key in LISTS}
        self._enclosures: dict[str, list[str]] = {}
        crowds = [*spec.crowds, *spec.sources]
        self._totals = {LIST_LIMITS[key]: len(self.items[key]) for key in LIST_LIMITS}
        self._totals[LIST_LIMITS["crowds"]] = len(crowds)
        self._totals[_PEOPLE] = sum(each.count or 0 for each in crowds)
        self._totals[_FLOORS] = sum(len(self.items[key]) for key in ("levels", *FLIGHTS, "lifts"))
        self._totals[_LANDINGS] = 0

        self._repeat_levels()
        self._add_cores()
        floors = [item.name for key in ("levels", *FLIGHTS) for item in self.items[key]]
        self.level_names = LevelNames(
            floors if spec.levels else ["ground"], self.generated_from["levels"]
        )
        chosen = {
            key: [self._levels_of(key, item) for item in self.items[key]] for key in LIST_LIMITS
        }
        for key, levels in chosen.items():
            pairs = zip(self.items[key], levels, strict=True)
            self.items[key] = [copy for pair in pairs for copy in self._copies(key, *pair)]
        self.items["lifts"] = [self._with_door_per_level(item) for item in self.items["lifts"]]
        self._check_overrides()

    def _count(self, limit: tuple[int, str], more: int, where: Where) -> None:
        """Adds to a running total, and refuses the scene before too many items are generated."""
        self._totals[limit] += more
        most, what = limit
        check_limit(where.text, self._totals[limit], most, f"{what} in the scene")

    def _generate(self, key: str, typed_name: str | None, item: Item) -> Item:
        """Registers a generated item, and returns it with the scene's `[overrides]` applied.

        `typed_name` is the name that stands for it and its siblings, if there is one.
        """
        self.generated[key].add(item.name)
        if typed_name is not None:
            self.generated_from[key].setdefault(typed_name, []).append(item.name)
        changes = self.spec.overrides.get(key, {}).get(item.name)
        if not changes:
            return item
        place = f"overrides.{key}.{quoted(item.name)}"
        if fixed := [each for each in _NOT_OVERRIDDEN if each in changes]:
            raise self._where.key(place).error(f"{fixed[0]} belongs in {item.place}")
        table = stated(item)
        for pair in _EXCLUSIVE_KEYS:
            if changes.keys() & pair:
                table = {k: value for k, value in table.items() if k not in pair}
        spec = validate_table(type(item.spec), table | changes, self._where.key(place))
        spec = spec.model_copy(update={"name": item.name})
        return item._replace(spec=spec, place=f"{item.place} with {place}")

    def _check_overrides(self) -> None:
        for key, tables in self.spec.overrides.items():
            if key not in LISTS:
                raise self._where.key("overrides").error(unknown("list", key, LISTS))
            for name in tables:
                if name not in self.generated[key]:
                    cause = unknown("generated item", name, sorted(self.generated[key]))
                    raise self._where.key(f"overrides.{plain(key)}").error(cause)

    def _repeat_levels(self) -> None:
        typed = self.items["levels"]
        for item in typed:
            if repeat := item.spec.repeat:
                where = self._where.key(item.place)
                self._count(_FLOORS, min(repeat, 10**18) - 1, where)
                corners = 4 * len(item.spec.obstacles) * repeat
                check_limit(where.text, corners, limits.MAX_VERTICES, "corners of obstacles")
        self.items["levels"] = []
        for item in typed:
            if item.spec.repeat is None:
                self.items["levels"].append(item)
                continue
            # All the storeys keep the place of the typed table, so that a notice about their plan
            # is given only once.
            self.items["levels"] += [
                self._generate("levels", item.name, item._replace(name=storey.name, spec=storey))
                for storey in repeated(item.spec)
            ]
        names: set[str] = set()
        for item in self.items["levels"]:
            if item.name in names or item.name in self.generated_from["levels"]:
                raise self._where.key(item.place).error(
                    f"the name {quoted(item.name)} is used twice"
                )
            names.add(item.name)

    def _add_cores(self) -> None:
        storeys = {item.name: item for item in self.items["levels"]}
        names = LevelNames(storeys, self.generated_from["levels"])
        cores = [
            (core, self._storeys_of(core, names, storeys)) for core in self.spec.named("cores")
        ]
        # The cores' tables are inserted storey by storey, in the order in which a user would type
        # them.
        added: dict[str, list[tuple[str, Item]]] = {name: [] for name in storeys}
        for item, served in cores:
            if item.name in self.generated_from["stairs"]:
                raise self._where.key(item.place).error(
                    f"the name {quoted(item.name)} is used twice"
                )
            core = Core(item.name, item.spec, self._where.key(item.place))
            for key, storey, spec in core.parts([storeys[name].spec for name in served]):
                assert spec.name is not None
                part = Item(spec.name, spec, f"{item.place}: {quoted(spec.name)}", item.number)
                typed_name = item.name if key == "stairs" else None
                added[storey].append((key, self._generate(key, typed_name, part)))
            for name in served:
                self._enclosures.setdefault(name, []).extend(core.enclosed)
                level = storeys[name].spec
                level = level.model_copy(update={"obstacles": [*level.obstacles, *core.cut_out]})
                storeys[name] = storeys[name]._replace(spec=level)
        self.items["levels"] = []
        for name, storey_item in storeys.items():
            self.items["levels"].append(storey_item)
            for key, part in added[name]:
                self.items[key].append(part)

    def _storeys_of(self, core: Item, names: LevelNames, storeys: dict[str, Item]) -> list[str]:
        """The names of the storeys that a core serves. It may skip none of a repeated level."""
        where = self._where.key(core.place)
        served = names.select(core.spec.levels or list(storeys), where.key("levels"))
        if len(served) < 2:
            raise where.error("a core joins two levels or more")
        self._count(_FLOORS, floors_in(core.spec, len(served)), where)
        if core.spec.door is not None:
            self._count(LIST_LIMITS["doors"], len(served), where)
        chosen = set(served)
        for table in dict.fromkeys(storeys[name].number for name in served):
            stack = self.generated_from["levels"].get(self.spec.levels[table].name, [])
            rows = [row for row, name in enumerate(stack) if name in chosen]
            if passed := [row + 1 for row in rows[:-1] if stack[row + 1] not in chosen]:
                raise where.key("levels").error(
                    f"it passes {quoted(stack[passed[0]])}, so it must list it; to have no way in "
                    "there, shut that storey's door"
                )
        return served

    def _levels_of(self, key: str, item: Item) -> list[str] | None:
        """The levels that get a copy of an item, or None if the item has no key `levels`."""
        spec, where = item.spec, self._where.key(item.place)
        self._refuse_multiple_levels(spec.level, where)
        if spec.levels is None:
            return None
        if spec.level is not None:
            raise where.error("give one of level and levels")
        if key in ("exits", "doors") and spec.shape is None:
            raise where.error('the key "shape" is missing')
        levels = self.level_names.select(spec.levels, where.key("levels"))
        self._count(LIST_LIMITS[key], len(levels) - 1, where)
        if count := getattr(spec, "count", None):
            self._count(_PEOPLE, count * (len(levels) - 1), where)
        return levels

    def _refuse_multiple_levels(self, level: str | None, where: Where) -> None:
        """Refuses a repeated level or a range under the key `level`, which takes one name."""
        if level is None:
            return
        if storeys := self.generated_from["levels"].get(level):
            raise where.error(
                f"{quoted(level)} is a repeated level; name one storey, as in level = "
                f"{quoted(storeys[0])}, or have a copy on each with levels = {quoted(level)}"
            )
        if ".." in level and level not in self.level_names:
            raise where.error(
                f"level takes one name; have a copy on each with levels = {quoted(level)}"
            )

    def _copies(self, key: str, item: Item, levels: list[str] | None) -> Iterator[Item]:
        if levels is None:
            yield item
        for level in levels or ():
            spec = item.spec.model_copy(update={"level": level, "levels": None})
            place = f"{item.place} on {quoted(level)}"
            yield self._generate(
                key, item.name, Item(f"{item.name} {level}", spec, place, item.number)
            )

    def _with_door_per_level(self, lift: Item) -> Item:
        """Returns the lift with one table in `doors` for each level that it serves."""
        doors = []
        for index, door in enumerate(lift.spec.doors):
            where = self._where.key(f"{lift.place}: doors[{index}]")
            self._refuse_multiple_levels(door.level, where)
            levels = [door.level]
            if door.levels is not None:
                levels = self.level_names.select(door.levels, where.key("levels"))
            self._count(_LANDINGS, len(levels), where)
            doors += [door.model_copy(update={"level": each, "levels": None}) for each in levels]
        return lift._replace(spec=lift.spec.model_copy(update={"doors": doors}))

    def long_form(self) -> LongForm:
        """Returns the scene with all its items written out.

        In `avoid`, a core's name is replaced by its flights, and a repeated gate's by its copies.
        """
        gates_and_flights = ("exits", "doors", *FLIGHTS, "lifts")
        single = {item.name for key in gates_and_flights for item in self.items[key]} | set(
            AVOID_KEYWORDS
        )
        meanings: dict[str, list[str]] = {}
        for key in gates_and_flights:
            for name, members in self.generated_from[key].items():
                meanings.setdefault(name, [name] * (name in single)).extend(members)

        def with_generated_names(spec: Any) -> Any:
            if meanings.keys().isdisjoint(spec.avoid or ()):
                return spec
            avoid = [each for name in spec.avoid for each in meanings.get(name, [name])]
            return spec.model_copy(update={"avoid": avoid})

        items = dict(self.items)
        for key in "crowds", "sources":
            items[key] = [
                item._replace(spec=with_generated_names(item.spec)) for item in items[key]
            ]
        tables: dict[str, Any] = {key: [item.spec for item in items[key]] for key in LISTS}
        tables["profiles"] = {
            name: with_generated_names(each) for name, each in self.spec.profiles.items()
        }
        tables |= {
            "items": items,
            "enclosures": self._enclosures,
            "generated_from": self.generated_from,
        }
        return LongForm.model_construct(**dict(self.spec) | tables)

    def refuse_repeated_marks(self, plan: Plan) -> None:
        """Refuses exits that the plan file of a repeated level marks.

        Every storey would get them, and everyone would leave on their own storey.
        """
        if any(item.spec.shape is not None for item in self.items["exits"]):
            return
        levels = [self.items["levels"][gate.floor] for gate in plan.exits if self.spec.levels]
        first: dict[int, str] = {}
        for name, _, place, number in levels:
            if first.setdefault(number, name) != name:
                raise self._where.key(place).error(
                    "its plan file marks exits, which every storey would get; give the building's "
                    "own as [[exits]], each with a level and a shape"
                )


def stated(item: Item) -> dict[str, Any]:
    """Turns an item back into a table of a document.

    The name is cut short, since a generated name may be longer than a typed one is allowed to be.
    """
    table = normalise(item.spec.model_dump(exclude_unset=True))
    return table | {"name": item.name[:200]}
