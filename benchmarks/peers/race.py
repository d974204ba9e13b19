"""Finding a peer's best settings, and timing the contenders in turns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpucrowd.ensembles.bench.timing import spread

DT = 0.01  # JuPedSim's default
TRIAL_ROUNDS = 2

Settings = dict[str, Any]


class Contender(NamedTuple):
    dt: float
    threads: int
    run: Callable[[], tuple[float, int, float]]  # agent-steps, steps and seconds of one round
    settings: Settings | None = None


def tune(
    make: Callable[..., Contender], choices: Mapping[str, Sequence[Any]]
) -> tuple[Contender, list[Settings]]:
    """The fastest of `make(**settings)`, and the rate of each trial.

    It begins with the first of each choice, and changes one setting at a time.
    """
    settings, trials = {name: values[0] for name, values in choices.items()}, []
    best = make(**settings)._replace(settings=settings)
    for name, (_, *others) in choices.items():
        if not others:
            continue
        changed = [best.settings | {name: value} for value in others]
        field = [best, *(make(**each)._replace(settings=each) for each in changed)]
        agent_steps, _, seconds = _rounds(field, TRIAL_ROUNDS)
        rates = (agent_steps / seconds).max(axis=1)  # other load only ever slows a round
        trials += [
            each.settings | {"agent_steps_per_second": rate}
            for each, rate in zip(field, rates.tolist(), strict=True)
        ]
        best = field[rates.argmax()]
    return best, trials


def race(field: Mapping[str, Contender], peers: Sequence[str], rounds: int) -> dict[str, Any]:
    """`times` is how much sooner a simulated second is done than by each of `peers`."""
    taken = _rounds(list(field.values()), rounds)
    agent_steps, steps, seconds = (dict(zip(field, each, strict=True)) for each in taken)
    pace = {name: agent_steps[name] * field[name].dt / seconds[name] for name in field}
    return {
        name: {
            "dt": each.dt,
            "threads": each.threads,
            "settings": each.settings,
            "agent_steps_per_second": spread(agent_steps[name] / seconds[name]),
            "simulated_seconds_per_second": spread(steps[name] * each.dt / seconds[name]),
            "times": {peer: spread(pace[name] / pace[peer]) for peer in peers if peer != name},
        }
        for name, each in field.items()
    }


def _rounds(field: Sequence[Contender], rounds: int) -> np.ndarray:
    """Of shape (3, contenders, rounds)."""
    return np.array([[each.run() for each in field] for _ in range(rounds)]).T
