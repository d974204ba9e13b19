"""A variant's changes to a document. One to a generated item is written under `[overrides]`."""

from collections.abc import Mapping
from typing import Any

from gpucrowd.scene.document import change, dotted, leading_name, validate
from gpucrowd.scene.expansion import LISTS, Expansion, stated
from gpucrowd.scene.messages import Where, quoted, unknown


def make_changes(document: dict[str, Any], changes: Mapping[str, Any], label: str) -> None:
    """Typed items are changed first, since that decides which items are generated."""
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


def _tables(document: dict[str, Any], key: str) -> list[dict[str, Any]]:
    """A list's tables, of a document that earlier changes may have left in any state."""
    tables = document.get(key)
    return [t if isinstance(t, dict) else {} for t in tables] if isinstance(tables, list) else []


def _repeats(document: dict[str, Any]) -> bool:
    tables = (table for key in LISTS for table in _tables(document, key))
    return "cores" in document or any("repeat" in each or "levels" in each for each in tables)


def _names_no_table(document: dict[str, Any], key: str) -> bool:
    kind, _, rest = dotted(key).partition(".")
    tables = _tables(document, kind)
    names = [*map(str, range(len(tables))), *(str(each.get("name", "")) for each in tables)]
    return kind in LISTS and rest != "" and leading_name(rest, names) is None


def _override(
    document: dict[str, Any], expansion: Expansion, key: str, value: Any, where: Where
) -> None:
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
    if rest != first and first not in own:  # a key within a table, whose other keys are to stay
        own[first] = stated(items[name]).get(first, {})
    change(own, rest, value, where)
