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
        contenders = [best, *(make(**each)._replace(settings=each) for each in changed)]
        agent_steps, _, seconds = _rounds(contenders, TRIAL_ROUNDS)
        rates = (agent_steps / seconds).max(axis=1)  # other load only ever slows a round
        trials += [
            each.settings | {"agent_steps_per_second": rate}
            for each, rate in zip(contenders, rates.tolist(), strict=True)
        ]
        best = contenders[rates.argmax()]
    return best, trials


def race(contenders: Mapping[str, Contender], peers: Sequence[str], rounds: int) -> dict[str, Any]:
    """Times all contenders in turns, and returns a row for each.

    A row's `times` says how many times as fast as each of `peers` it simulates a second.
    """
    taken = _rounds(list(contenders.values()), rounds)
    agent_steps, steps, seconds = (dict(zip(contenders, each, strict=True)) for each in taken)
    pace = {name: agent_steps[name] * contenders[name].dt / seconds[name] for name in contenders}
    return {
        name: {
            "dt": each.dt,
            "threads": each.threads,
            "settings": each.settings,
            "agent_steps_per_second": spread(agent_steps[name] / seconds[name]),
            "simulated_seconds_per_second": spread(steps[name] * each.dt / seconds[name]),
            "times": {peer: spread(pace[name] / pace[peer]) for peer in peers if peer != name},
        }
        for name, each in contenders.items()
    }


def _rounds(contenders: Sequence[Contender], rounds: int) -> np.ndarray:
    """Returns agent-steps, steps and seconds, in shape (3, contenders, rounds)."""
    return np.array([[each.run() for each in contenders] for _ in range(rounds)]).T
