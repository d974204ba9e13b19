"""What the engine asks of both back ends."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.schedule import Launch
from gpucrowd.engine.state import World


class Stepper(Protocol):
    """Holds a world in its own memory, whose arrays only `read` and `write` may touch."""

    # The engine may ask for steps up to the next multiple of this without reading the run's status.
    # If that is longer than an update, the stepper stops by itself once the run has ended.
    poll_steps: int

    @property
    def worlds(self) -> tuple[World, ...]:
        """The world's four views. See `state.buffer_views`."""

    def launch(self, launches: list[Launch], step: int, slots: int) -> None:
        """Runs phases that take no step, just before step number `step`.

        The run goes on from that step, even if it had stopped.
        """

    def advance(self, step: int, steps: int, slots: int) -> None:
        """Takes steps from number `step` on. At first, at most `slots` slots are in use."""

    def read(self, array: Any, count: int | None = None) -> NDArray: ...

    def read_later(
        self, arrays: Sequence[Any], step: int
    ) -> Callable[[], tuple[int, list[NDArray]]]:
        """Starts to copy the arrays as they are now, and returns a function that waits for them.

        Any thread may call that function. It returns the number of the run's next step, and the
        copies. The number is `step`, which the run was asked to reach, unless the run has stopped
        before.
        """

    def write(self, array: Any, values: NDArray, at: int = 0) -> None: ...


def make_stepper(world: World, device: Device | None) -> Stepper:
    if device is None:
        from gpucrowd.engine.cpu.stepper import CpuStepper

        return CpuStepper(world)
    from gpucrowd.engine.cuda.stepper import CudaStepper

    return CudaStepper(world, device)
