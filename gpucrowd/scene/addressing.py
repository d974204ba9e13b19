"""Gives a table to the exits and doors that have none, so that a variant can change them."""

from collections.abc import Collection, Sequence
from typing import Any

from gpucrowd.scene.document import validate
from gpucrowd.scene.expansion import Expansion
from gpucrowd.scene.messages import Where, quoted
from gpucrowd.scene.plan import Gate, Plan

Document = dict[str, Any]


def add_gate_tables(document: Document, plan: Plan, keys: Collection[str]) -> None:
    """Gates from a plan file, and those with no name, go by the names that they were given."""
    if any(key.startswith(("exits.", "exits[")) for key in keys):
        named = _named(document, "exits")
        # Those that a plan file marks come in the plan's order, as an index may stand for the name.
        has_own = any("shape" in table for table in named.values())
        names = [*(named if has_own else (gate.name for gate in plan.exits))]
        names += _addressed(document, plan.exits, "exits", keys)
        document["exits"] = [{"name": name} | named.get(name, {}) for name in dict.fromkeys(names)]
    if addressed := _addressed(document, plan.doors, "doors", keys):
        document["doors"] = [*document.get("doors", []), *({"name": name} for name in addressed)]


def refuse_removals(
    before: Document, after: Document, variant: Plan, changes: Collection[str], where: Where
) -> None:
    """Taking its table away does not remove a gate that a plan file holds."""
    for key, gates in ("exits", variant.exits), ("doors", variant.doors):
        if key in changes:
            continue
        gone = _named(before, key).keys() - _named(after, key).keys()
        if stays := sorted(gone & {name for gate in gates for name in (gate.name, gate.part_of)}):
            advice = "shut it with closes_at = 0" if key == "exits" else "it is open unless timed"
            raise where.error(f"the {key[:-1]} {quoted(stays[0])} of the plan file stays; {advice}")


def _named(document: Document, key: str) -> dict[str, Document]:
    tables = document.get(key, [])
    return {table.get("name", f"{key[:-1]}-{i + 1}"): table for i, table in enumerate(tables)}


def _addressed(
    document: Document, gates: Sequence[Gate], kind: str, keys: Collection[str]
) -> list[str]:
    """The names in the keys that no table has, neither a typed nor a generated one."""
    names = dict.fromkeys(name for gate in gates for name in (gate.part_of, gate.name) if name)
    used = [name for name in names if any(f"{key}.".startswith(f"{kind}.{name}.") for key in keys)]
    if not used:
        return []
    tables = {item.name for item in Expansion(validate(document, Where("")), Where("")).items[kind]}
    return [name for name in used if name not in tables]
