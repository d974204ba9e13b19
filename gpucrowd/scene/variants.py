"""Edits a scene's document for `Scene.replace`.

A change to a typed item goes into its table. A change to a generated item is written under
`[overrides]`. A gate that only a plan file holds first gets a table of its own.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from gpucrowd.scene.document import change, dotted, leading_name, validate
from gpucrowd.scene.expansion import LISTS, Expansion, stated
from gpucrowd.scene.messages import Where, quoted, unknown
from gpucrowd.scene.plan import Gate, Plan

Document = dict[str, Any]


def make_changes(document: Document, changes: Mapping[str, Any], label: str) -> None:
    """Applies dotted changes in place. Typed items come first, as they decide what is generated."""
    later = []
    for key, value in changes.items():
        where = Where(f"{label}: cannot set {quoted(key)}")
        if _repeats(document) and _names_no_table(document, key):
            later.append((key, value, where))
        else:
            change(document, key, value, where)
    for key, value, where in later:
        _override(
            document, Expansion(validate(document, Where(label)), Where(label)), key, value, where
        )


def _tables(document: Document, key: str) -> list[Document]:
    """The tables of one list. It copes with a document that earlier changes have made invalid."""
    tables = document.get(key)
    return [t if isinstance(t, dict) else {} for t in tables] if isinstance(tables, list) else []


def _repeats(document: Document) -> bool:
    """Whether the document generates any items."""
    tables = (table for key in LISTS for table in _tables(document, key))
    return "cores" in document or any("repeat" in each or "levels" in each for each in tables)


def _names_no_table(document: Document, key: str) -> bool:
    """Whether a key addresses an item of a list, and no typed table has that name or index."""
    kind, _, rest = dotted(key).partition(".")
    tables = _tables(document, kind)
    names = [*map(str, range(len(tables))), *(str(each.get("name", "")) for each in tables)]
    return kind in LISTS and rest != "" and leading_name(rest, names) is None


def _override(document: Document, expansion: Expansion, key: str, value: Any, where: Where) -> None:
    """Writes a change to a generated item under `[overrides]`."""
    kind, _, rest = dotted(key).partition(".")
    items = {item.name: item for item in expansion.items[kind]}
    name = leading_name(rest, expansion.generated[kind])
    if name is None:
        typed = [each["name"] for each in _tables(document, kind) if "name" in each]
        known = [*typed, *sorted(expansion.generated[kind])]
        raise where.error(unknown("item", rest.partition(".")[0], known))
    rest = rest[len(name) + 1 :]
    first = rest.partition(".")[0]
    own = document.setdefault("overrides", {}).setdefault(kind, {}).setdefault(name, {})
    if not rest or (value is None and rest == first and first not in own):
        raise where.error(
            f"{quoted(name)} is generated, so its keys can be set but not removed; change the "
            "table that makes it, shut it with closes_at = 0, or empty it with count = 0"
        )
    if rest != first and first not in own:  # keep the other keys of a nested table
        own[first] = stated(items[name]).get(first, {})
    change(own, rest, value, where)


def add_gate_tables(document: Document, plan: Plan, keys: Collection[str]) -> None:
    """Adds or names the tables of the gates that `keys` address, so that they can be changed.

    Gates from a plan file have no table, and a typed table may have no name. Both are addressed by
    the names that they have in the plan.
    """
    if any(key.startswith(("exits.", "exits[")) for key in keys):
        named = _named(document, "exits")
        # A key may address an exit by its index, so the exits of a plan file keep the plan's order.
        has_own = any("shape" in table for table in named.values())
        names = [*(named if has_own else (gate.name for gate in plan.exits))]
        names += _addressed(document, plan.exits, "exits", keys)
        document["exits"] = [{"name": name} | named.get(name, {}) for name in dict.fromkeys(names)]
    if addressed := _addressed(document, plan.doors, "doors", keys):
        document["doors"] = [*document.get("doors", []), *({"name": name} for name in addressed)]


def refuse_removals(
    before: Document, after: Document, variant: Plan, changes: Collection[str], where: Where
) -> None:
    """Refuses to remove a gate that a plan file holds, since it would stay without its table."""
    for key, gates in ("exits", variant.exits), ("doors", variant.doors):
        if key in changes:
            continue
        gone = _named(before, key).keys() - _named(after, key).keys()
        if stays := sorted(gone & {name for gate in gates for name in (gate.name, gate.part_of)}):
            advice = "shut it with closes_at = 0" if key == "exits" else "it is open unless timed"
            raise where.error(f"the {key[:-1]} {quoted(stays[0])} of the plan file stays; {advice}")


def _named(document: Document, key: str) -> dict[str, Document]:
    """The tables of a list by name. One with no name is numbered, as in the plan."""
    tables = document.get(key, [])
    return {table.get("name", f"{key[:-1]}-{i + 1}"): table for i, table in enumerate(tables)}


def _addressed(
    document: Document, gates: Sequence[Gate], kind: str, keys: Collection[str]
) -> list[str]:
    """The names of the gates that `keys` address and that have no table, typed or generated."""
    names = dict.fromkeys(name for gate in gates for name in (gate.part_of, gate.name) if name)
    used = [name for name in names if any(f"{key}.".startswith(f"{kind}.{name}.") for key in keys)]
    if not used:
        return []
    tables = {item.name for item in Expansion(validate(document, Where("")), Where("")).items[kind]}
    return [name for name in used if name not in tables]
