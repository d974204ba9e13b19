"""From a scene and a seed to its people."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpucrowd import limits
from gpucrowd.people import ties
from gpucrowd.people.arrivals import schedule
from gpucrowd.people.avoidance import Avoidance, check_listed
from gpucrowd.people.batch import Batch
from gpucrowd.people.companions import group_sizes, party_ties
from gpucrowd.people.durations import check_durations
from gpucrowd.people.ids import all_ids, index_ids
from gpucrowd.people.listed import PEOPLE, fill_listed
from gpucrowd.people.placement import place
from gpucrowd.people.population import Population, Relations
from gpucrowd.people.profiles import choose_kinds, draw_traits, kinds_of
from gpucrowd.people.starts import set_starts
from gpucrowd.people.table import Table, has_header_only, read_table
from gpucrowd.scene.messages import plain
from gpucrowd.scene.scene import Scene

GIVEN_RELATION = "friend"  # within a group from a file, for members with no stated tie


def populate(scene: Scene, seed: int) -> Population:
    """Everyone in the scene, in the order of its crowds and then of its sources."""
    check_durations(scene)
    batches, tables = _batches(scene, seed)
    listed = [(batches[index], table) for index, table in tables.items()]
    generated = [batch for index, batch in enumerate(batches) if index not in tables]
    _check_limits(scene, generated)
    rows = index_ids(listed)
    people = _blank(batches, rows)

    kinds = kinds_of(scene)
    avoidance = Avoidance(scene.plan, kinds)
    is_wheelchair = np.array([kind.wheelchair for kind in kinds.values()])
    for index, batch in enumerate(batches):
        chosen, cells = choose_kinds(batch, kinds), {}
        if index in tables:
            cells = fill_listed(scene.plan, people, batch, tables[index])
            named = tables[index].look_up("profile", {name: k for k, name in enumerate(kinds)})
            chosen = np.where(np.isnan(named), chosen, named).astype(np.intp)
        else:
            avoidance.check_generated(batch)
        people.avoid[batch.rows] = avoidance.number(batch, chosen)
        people.wheelchair[batch.rows] = is_wheelchair[chosen]
        for name, values in draw_traits(scene, batch, kinds, chosen, cells).items():
            getattr(people, name)[batch.rows] = values
    people = replace(people, avoided=avoidance.table())
    for batch, table in listed:
        check_listed(scene.plan, people, batch, table)
    stated = _listed_ties(scene, people, rows)

    for batch in batches[len(scene.crowds) :]:
        schedule(people, batch)
    place(scene.plan, people, generated, np.fromiter(rows.values(), np.intp, len(rows)))
    set_starts(scene, people)
    relations = ties.join([stated, *(party_ties(b, scene.grouping.kinship) for b in generated)])
    limits.check_limit(scene.label, len(relations.a), limits.MAX_RELATIONS, "relations")

    given = people.group >= 0  # so far, a group goes by the row of its first member
    people.group[given] = np.unique(people.group[given], return_inverse=True)[1]
    return replace(people, relations=relations)


def note_empty_files(scene: Scene) -> list[str]:
    """A notice for each people file and relations file that has a header and no rows.

    Such a file is valid, but an export that went wrong looks the same, and changes the result.
    """
    notices = [
        f"{plain(name)}: it has a header but no rows, so it adds no {layout.what}"
        for crowd in scene.crowds
        for name, layout in ((crowd.spec.people, PEOPLE), (crowd.spec.relations, ties.RELATIONS))
        if isinstance(name, str) and has_header_only(name, scene.files[name], layout)
    ]
    return list(dict.fromkeys(notices))


def _batches(scene: Scene, seed: int) -> tuple[list[Batch], dict[int, Table]]:
    """One batch for each crowd and source, and the tables of those that come from files."""
    tables, counts = {}, []
    for index, crowd in enumerate(scene.crowds):
        spec = crowd.spec
        if spec.people is not None:
            tables[index] = read_table(crowd.where, spec.people, scene.files, PEOPLE)
            counts.append(len(tables[index]))
        elif spec.density is not None:
            limits.check_limit(
                crowd.where, spec.density * crowd.area.area, limits.MAX_PEOPLE, "people"
            )
            counts.append(round(spec.density * crowd.area.area))
        else:
            counts.append(spec.count or 0)
    counts += [source.spec.count for source in scene.sources]
    limits.check_limit(scene.label, sum(counts), limits.MAX_PEOPLE, "people")

    rows = (slice(*ends) for ends in itertools.pairwise(itertools.accumulate(counts, initial=0)))
    batches = [Batch(each, (seed, 0, k), next(rows)) for k, each in enumerate(scene.crowds)]
    batches += [Batch(each, (seed, 1, k), next(rows)) for k, each in enumerate(scene.sources)]
    return batches, tables


def _check_limits(scene: Scene, generated: list[Batch]) -> None:
    pairs = sum((sizes * (sizes - 1) // 2).sum() for sizes in map(group_sizes, generated))
    limits.check_limit(scene.label, pairs, limits.MAX_RELATIONS, "relations")


def _blank(batches: list[Batch], rows: dict[str, int]) -> Population:
    counts = [batch.count for batch in batches]
    count = sum(counts)

    def by_batch(values: list[int]) -> NDArray[np.int32]:
        return np.repeat(np.array(values, np.int32), counts)

    return Population(
        id=all_ids(count, rows),
        x=np.zeros(count),
        y=np.zeros(count),
        floor=by_batch([batch.crowd.floor or 0 for batch in batches]),
        speed=np.empty(count, np.float32),
        speed_up=np.empty(count, np.float32),
        speed_down=np.empty(count, np.float32),
        radius=np.empty(count, np.float32),
        delay=np.empty(count, np.float32),
        arrival=np.full(count, -1, np.float32),
        exit=by_batch([batch.crowd.exit for batch in batches]),
        group=np.full(count, -1, np.int32),
        crowd=by_batch(list(range(len(batches)))),
        shortest=by_batch([batch.crowd.spec.route == "shortest" for batch in batches]).astype(bool),
        avoid=np.zeros(count, np.int32),
        avoided=np.empty((0, 0), bool),
        relations=ties.join([]),
        wheelchair=np.zeros(count, bool),
        response=np.full(count, np.inf, np.float32),
    )


def _listed_ties(scene: Scene, people: Population, rows: dict[str, int]) -> Relations:
    kinship = scene.grouping.kinship
    tables = [
        read_table(crowd.where, crowd.spec.relations, scene.files, ties.RELATIONS)
        for crowd in scene.crowds
        if crowd.spec.relations is not None
    ]
    stated = ties.read_ties(tables, rows, kinship)
    both = ties.join([stated, ties.implied_ties(people.group, stated, kinship[GIVEN_RELATION])])
    return ties.select(both, both.strength > 0)
