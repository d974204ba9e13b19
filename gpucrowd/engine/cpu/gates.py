"""Who may pass an exit or a door, and when. The twin of kernels/gates.cu."""

import numpy as np
from numpy import float32 as f32

from gpucrowd.engine.constants import GATE_LAG, GATE_PATIENCE, QUEUING
from gpucrowd.engine.cpu.memory import atomic_exchange
from gpucrowd.engine.cpu.simd import fmax, fmin
from gpucrowd.engine.state import Gates, World
from gpucrowd.jit import i64, inline, subroutine


@inline
def is_shut(gates: Gates, gate: int, step: int) -> bool:
    opens, closes = gates.opens[gate], gates.closes[gate]
    return not (opens <= step < closes if opens <= closes else step < closes or step >= opens)


@inline
def will_open(gates: Gates, gate: int, step: int) -> bool:
    """Whether a gate that is shut will open later."""
    return step < gates.opens[gate] != gates.closes[gate]


@inline
def admits(w: World, gate: int, person: int, step: int) -> bool:
    """Whether a gate lets someone pass now, by its schedule, its service and its max_flow."""
    if is_shut(w.gates, gate, step):
        return False
    if w.gates.point[gate] >= 0:
        activity = w.activity
        waits = activity.doing[person] == QUEUING and activity.point[person] == w.gates.point[gate]
        return waits and f32(step) * w.model.dt >= activity.due[person]
    if w.gates.allowance[gate] == 0:
        return True
    return w.agents.permit[person] == gate and step < w.agents.permit_ends[person]


@inline
def wait_at(w: World, gate: int, i: int, step: int) -> None:
    """Lists someone who stands at a gate with a max_flow, or is about to reach it, for `meter`."""
    if w.gates.allowance[gate] > 0 and (step + 1) % w.schedule.sort == 0:
        person = w.body.person[i]
        w.scratch.next_waiting[person] = atomic_exchange(w.scratch.first_waiting, gate, person)


@inline
def turn_of(w: World, person: int) -> int:
    """A key that sorts people by when they came to the head of a gate's queue, then by number."""
    return i64(w.agents.ticket[person]) << 32 | person


@subroutine
def meter_gate(w: World, gate: int, step: int) -> None:
    """Gives permits to pass a gate with a max_flow.

    The gate earns credit at that rate, and each whole unit admits the next in turn. It saves up
    none while nobody waits, so people pass evenly.
    """
    gates, first, allowance = w.gates, w.scratch.first_waiting[gate], w.gates.allowance[gate]
    if allowance == 0:
        return
    interval, passed = f32(w.schedule.sort) * w.model.dt, gates.passed[gate] - gates.charged[gate]
    serving = first >= 0 and not is_shut(gates, gate, step)
    brim = f32(1) + allowance * (f32(1) + GATE_LAG / interval) if serving else fmax(allowance, 1)
    credit = fmin(gates.credit[gate] - f32(passed) + allowance, brim)
    unused = gates.unused[gate] + interval if serving and credit >= 1 and passed == 0 else f32(0)
    gates.credit[gate], gates.charged[gate], gates.unused[gate] = credit, gates.passed[gate], unused
    w.scratch.first_waiting[gate] = -1

    last = i64(-1)
    for _ in range(np.int32(credit) + np.int32(unused / GATE_PATIENCE) if serving else 0):
        chosen, person = -1, first
        while person >= 0:
            if last < turn_of(w, person) and (
                chosen < 0 or turn_of(w, person) < turn_of(w, chosen)
            ):
                chosen = person
            person = w.scratch.next_waiting[person]
        if chosen < 0:
            return
        w.agents.permit[chosen], w.agents.permit_ends[chosen] = gate, step + w.schedule.sort
        last = turn_of(w, chosen)
