"""Builds the population of a scene for one seed."""

import itertools
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from gpucrowd import limits
from gpucrowd.people import ties
from gpucrowd.people.arrivals import schedule
from gpucrowd.people.avoidance import Avoidance, check_file_exits
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.companions import group_sizes, party_ties
from gpucrowd.people.durations import check_durations
from gpucrowd.people.from_files import PEOPLE, fill_from_table
from gpucrowd.people.ids import all_ids, index_ids
from gpucrowd.people.placement import place
from gpucrowd.people.population import Population, Relations
from gpucrowd.people.profiles import choose_profiles, draw_traits, resolve_profiles
from gpucrowd.people.starts import set_starts
from gpucrowd.people.table import TextTable, has_header_only, read_table
from gpucrowd.scene.messages import plain
from gpucrowd.scene.scene import Scene

GIVEN_RELATION = "friend"  # within a group from a file, for members with no stated tie


def populate(scene: Scene, seed: int) -> Population:
    """Everyone in the scene, in the order of its crowds and then of its sources."""
    check_durations(scene)
    cohorts, tables = _cohorts(scene, seed)
    from_files = [(cohorts[index], table) for index, table in tables.items()]
    generated = [cohort for index, cohort in enumerate(cohorts) if index not in tables]
    _check_limits(scene, generated)
    row_of_id = index_ids(from_files)
    people = _blank(cohorts, row_of_id)

    profiles = resolve_profiles(scene)
    avoidance = Avoidance(scene.plan, profiles)
    is_wheelchair = np.array([profile.wheelchair for profile in profiles.values()])
    for index, cohort in enumerate(cohorts):
        chosen, cells = choose_profiles(cohort, profiles), {}
        if index in tables:
            cells = fill_from_table(scene.plan, people, cohort, tables[index])
            named = tables[index].look_up("profile", {name: k for k, name in enumerate(profiles)})
            chosen = np.where(np.isnan(named), chosen, named).astype(np.intp)
        else:
            avoidance.check_generated(cohort)
        people.avoid[cohort.rows] = avoidance.number(cohort, chosen)
        people.wheelchair[cohort.rows] = is_wheelchair[chosen]
        for name, values in draw_traits(scene, cohort, profiles, chosen, cells).items():
            getattr(people, name)[cohort.rows] = values
    people = replace(people, avoided=avoidance.table())
    for cohort, table in from_files:
        check_file_exits(scene.plan, people, cohort, table)
    stated = _ties_from_files(scene, people, row_of_id)

    for cohort in cohorts[len(scene.crowds) :]:
        schedule(people, cohort)
    place(scene.plan, people, generated, np.fromiter(row_of_id.values(), np.intp, len(row_of_id)))
    set_starts(scene, people)
    kinship = scene.grouping.kinship
    relations = ties.join([stated, *(party_ties(cohort, kinship) for cohort in generated)])
    limits.check_limit(scene.label, len(relations.a), limits.MAX_RELATIONS, "relations")

    given = people.group >= 0  # until now, a group's number was the row of its first member
    people.group[given] = np.unique(people.group[given], return_inverse=True)[1]
    return replace(people, relations=relations)


def note_empty_files(scene: Scene) -> list[str]:
    """A notice for each people file and relations file that has a header and no rows.

    Such a file is valid, but an export that went wrong looks the same, and changes the result.
    """
    notices = [
        f"{plain(name)}: it has a header but no rows, so it adds no {schema.what}"
        for crowd in scene.crowds
        for name, schema in ((crowd.spec.people, PEOPLE), (crowd.spec.relations, ties.RELATIONS))
        if isinstance(name, str) and has_header_only(name, scene.files[name], schema)
    ]
    return list(dict.fromkeys(notices))


def _cohorts(scene: Scene, seed: int) -> tuple[list[Cohort], dict[int, TextTable]]:
    """A cohort for each crowd and source, and the people table of each crowd that has one."""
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
    cohorts = [Cohort(each, (seed, 0, k), next(rows)) for k, each in enumerate(scene.crowds)]
    cohorts += [Cohort(each, (seed, 1, k), next(rows)) for k, each in enumerate(scene.sources)]
    return cohorts, tables


def _check_limits(scene: Scene, generated: list[Cohort]) -> None:
    """Refuse too many relations before the time is spent on placing the people."""
    pairs = sum((sizes * (sizes - 1) // 2).sum() for sizes in map(group_sizes, generated))
    limits.check_limit(scene.label, pairs, limits.MAX_RELATIONS, "relations")


def _blank(cohorts: list[Cohort], row_of_id: dict[str, int]) -> Population:
    """A population with its ids and what each crowd gives all its people; the rest is unset."""
    counts = [cohort.count for cohort in cohorts]
    count = sum(counts)

    def by_cohort(values: list[int]) -> NDArray[np.int32]:
        return np.repeat(np.array(values, np.int32), counts)

    return Population(
        id=all_ids(count, row_of_id),
        x=np.zeros(count),
        y=np.zeros(count),
        floor=by_cohort([cohort.crowd.floor or 0 for cohort in cohorts]),
        speed=np.empty(count, np.float32),
        speed_up=np.empty(count, np.float32),
        speed_down=np.empty(count, np.float32),
        radius=np.empty(count, np.float32),
        delay=np.empty(count, np.float32),
        arrival=np.full(count, -1, np.float32),
        exit=by_cohort([cohort.crowd.exit for cohort in cohorts]),
        group=np.full(count, -1, np.int32),
        crowd=by_cohort(list(range(len(cohorts)))),
        shortest=by_cohort([each.crowd.spec.route == "shortest" for each in cohorts]).astype(bool),
        avoid=np.zeros(count, np.int32),
        avoided=np.empty((0, 0), bool),
        relations=ties.join([]),
        wheelchair=np.zeros(count, bool),
        response=np.full(count, np.inf, np.float32),
    )


def _ties_from_files(scene: Scene, people: Population, row_of_id: dict[str, int]) -> Relations:
    """The relations that files state, and those that a `group` column implies."""
    kinship = scene.grouping.kinship
    tables = [
        read_table(crowd.where, crowd.spec.relations, scene.files, ties.RELATIONS)
        for crowd in scene.crowds
        if crowd.spec.relations is not None
    ]
    stated = ties.read_ties(tables, row_of_id, kinship)
    both = ties.join([stated, ties.implied_ties(people.group, stated, kinship[GIVEN_RELATION])])
    return ties.select(both, both.strength > 0)
