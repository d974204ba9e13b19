"""Checks the service times and stays of a scene, which the engine draws during a run."""

from gpucrowd.errors import InputError
from gpucrowd.people.quantities import SERVICE, STAY, Range, check, mean_of, share_above
from gpucrowd.scene.messages import listed, quoted
from gpucrowd.scene.scene import Scene
from gpucrowd.scene.spec.distributions import Distribution

LEAST_MEAN_SERVICE = 0.2  # s
# People in single file pass at least this many seconds apart, or twice the model's time_gap if that
# is longer.
SINGLE_FILE_HEADWAY = 1.0
MOST_SHARE_CUT_OFF = 0.01  # the share of a law's values that may lie above the range


def check_durations(scene: Scene) -> None:
    plan = scene.plan
    services: dict[float | Distribution, str] = {}  # the first gate that has each service
    for kind, gates in ("exit", plan.exits), ("door", plan.doors):
        for gate in gates:
            if gate.service is not None:
                services.setdefault(gate.service, f"{kind} {quoted(gate.name)}")
    for service, gate_name in services.items():
        where = f"{scene.label}: {gate_name}: service"
        _check(where, service, SERVICE)
        if (mean := mean_of(service, SERVICE)) < LEAST_MEAN_SERVICE * 0.999:
            raise InputError(
                f"{where}: its mean of {mean:.3g} s is under {LEAST_MEAN_SERVICE} s; it is the "
                "seconds that each person takes, and max_flow is people a second"
            )
    for stay, name in {place.stay: place.name for place in reversed(plan.places)}.items():
        _check(f"{scene.label}: place {quoted(name)}: stay", stay, STAY)


def note_quick_services(scene: Scene) -> list[str]:
    """A notice that names the gates whose mean service is quicker than people can step up."""
    least = max(SINGLE_FILE_HEADWAY, 2 * scene.model.time_gap)
    gates = [gate for gate in (*scene.plan.exits, *scene.plan.doors) if gate.service is not None]
    laws = {gate.service for gate in gates}
    quick = {law for law in laws if law is not None and mean_of(law, SERVICE) < least}
    names = [quoted(gate.name) for gate in gates if gate.service in quick]
    notice = (
        f"{scene.label}: the service at {listed(names)} takes under {least:.2g} s, so people in "
        "single file may not keep up with it; for a fast or wide gate use max_flow"
    )
    return [notice] if names else []


def _check(where: str, quantity: float | Distribution, valid: Range) -> None:
    """Like `check`, and also refuse a law with a long tail above the range.

    The length of a queue follows the mean, which cutting off that tail would lower in silence.
    """
    check(where, quantity, valid)
    if (above := share_above(quantity, valid)) > MOST_SHARE_CUT_OFF:
        is_lognormal = isinstance(quantity, Distribution) and quantity.lognormal
        hint = "lognormal takes the mean and sd of the logarithm" if is_lognormal else "give a max"
        raise InputError(f"{where}: {above:.0%} of its values lie above {valid}; {hint}")
