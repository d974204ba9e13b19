"""Notices about a scene's alarm, services and wheelchairs, where they may not do what was meant."""

import math

from gpucrowd.scene.avoid import AvoidIndex
from gpucrowd.scene.crowds import Crowd
from gpucrowd.scene.messages import Where, counted, listed, quoted
from gpucrowd.scene.plan import Plan
from gpucrowd.scene.spec import WHEELCHAIR, SceneSpec, SourceSpec
from gpucrowd.scene.spec.distributions import Distribution
from gpucrowd.scene.spec.timetables import brought_before

# From this μ on, a lognormal service time may have been typed in seconds, and not as a logarithm.
USUAL_MU = 2.0


def check_alarm(spec: SceneSpec, sources: list[Crowd[SourceSpec]], where: Where) -> None:
    """Refuses an alarm after the run's end, and notes sources that bring people after the alarm."""
    settings = spec.settings
    if (alarm := settings.alarm_at) is None:
        return
    if alarm >= settings.max_time:
        raise where.key("simulation").error(
            f"alarm_at is {alarm:,.10g} s, but the run ends at its max_time of "
            f"{settings.max_time:,.10g} s, which counts from the start of the run"
        )
    for source in sources:
        own = source.spec
        if late := own.count - _people_due_before(own, alarm - own.starts_at):
            about = "about " * bool(own.arrivals == "random" or (own.in_groups and own.rate))
            where.notices.append(
                f"{source.where}: the alarm at {alarm:,.10g} s does not stop it: {about}{late:,} "
                f"of its {own.count:,} people still come, and make for an exit at once"
            )


def _people_due_before(spec: SourceSpec, time: float) -> int:
    """How many people a source brings in its first `time` seconds, ignoring their groups."""
    if isinstance(spec.rate, list):
        due = [(brought_before(spec.rate, time), spec.count)]
    else:
        rows, rate = spec.timetable or [(0.0, spec.count)], spec.rate or math.inf
        due = [((time - start) * rate, count) for start, count in rows if start < time]
    return sum(math.ceil(min(brought - 1e-9, count)) for brought, count in due)


def note_long_services(spec: SceneSpec, where: Where) -> None:
    noted = set()
    for key in "exits", "doors":
        for item in spec.named(key):
            service = item.spec.service
            if not isinstance(service, Distribution) or not service.lognormal or service in noted:
                continue
            if USUAL_MU <= (mu := service.lognormal[0]) < 100:
                noted.add(service)
                median = math.exp(mu) + service.offset
                where.key(item.place).note(
                    f"its service has a median of {median:,.0f} s, as lognormal "
                    "takes the mean and sd of the logarithm"
                )


def note_wheelchairs(
    spec: SceneSpec, plan: Plan, crowds: list[Crowd], files: dict[str, bytes], where: Where
) -> None:
    """Notes wheelchairs that get a walker's speed or radius, or take only one place in a lift."""
    for crowd in crowds:
        shares = crowd.spec.profile if isinstance(crowd.spec.profile, dict) else {}
        is_mixed = shares.get(WHEELCHAIR) and sum(map(bool, shares.values())) > 1
        keys = [key for key in ("speed", "radius") if getattr(crowd.spec, key) is not None]
        if is_mixed and keys:
            where.notices.append(
                f"{crowd.where}: its wheelchairs take its {' and '.join(keys)} too; to keep their "
                "own, set that in the other profiles of the mix"
            )
    tables = zip(plan.lifts, spec.lifts, strict=False)  # a recorded plan may have none
    lifts = [lift for lift, table in tables if "wheelchair_places" not in table.model_fields_set]
    if not lifts:
        return
    index, profile = AvoidIndex(plan), spec.profiles.get(WHEELCHAIR)
    always, first = (profile and profile.avoid) or [], index.count - len(plan.floors)
    avoided = {
        index.named([*always, *(crowd.spec.avoid or ())])
        for crowd in crowds
        if _may_have_wheelchairs(crowd, files)
    }
    used = [quoted(e.name) for e in lifts if any(first + e.floor not in own for own in avoided)]
    if used:
        where.note(
            f"a wheelchair counts as one person in {counted(len(used), 'lift')}, {listed(used)}; "
            "give wheelchair_places if it takes more of the capacity"
        )


def _may_have_wheelchairs(crowd: Crowd, files: dict[str, bytes]) -> bool:
    """Whether a crowd may hold wheelchair users.

    The rows of a table of people are parsed only later, so this searches their text for the word.
    """
    choice, rows = crowd.spec.profile, getattr(crowd.spec, "people", None)
    if choice == WHEELCHAIR or (isinstance(choice, dict) and choice.get(WHEELCHAIR)):
        return True
    if isinstance(rows, str):
        return WHEELCHAIR.encode() in files[rows].lower()
    return rows is not None and WHEELCHAIR in str(rows).casefold()
