"""What the engine asks of both back ends."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.schedule import Launch
from gpucrowd.engine.state import World


class Stepper(Protocol):
    """Holds a world in its own memory, whose arrays only `read` and `write` may touch."""

    # It may be asked for steps up to the next multiple of this without a look at the run's status.
    # Where that is more than an update, it stops by itself once the run has ended.
    poll_steps: int

    @property
    def worlds(self) -> tuple[World, ...]:
        """As `buffer_views` gives them."""

    def launch(self, launches: list[Launch], step: int, slots: int) -> None:
        """Run these phases, which take no step, before the step of this number.

        The run goes on from there, even if it had stopped.
        """

    def advance(self, step: int, steps: int, slots: int) -> None:
        """Take steps from number `step` on. At first, at most `slots` slots are in use."""

    def read(self, array: Any, count: int | None = None) -> NDArray: ...

    def read_later(
        self, arrays: Sequence[Any], step: int
    ) -> Callable[[], tuple[int, list[NDArray]]]:
        """A function for any thread. It gives the run's next step, and the arrays as they are now.

        That is `step`, which the run was asked to reach, unless it has stopped before.
        """

    def write(self, array: Any, values: NDArray, at: int = 0) -> None: ...


def make_stepper(world: World, device: Device | None) -> Stepper:
    if device is None:
        from gpucrowd.engine.cpu.stepper import CpuStepper

        return CpuStepper(world)
    from gpucrowd.engine.cuda.stepper import CudaStepper

    return CudaStepper(world, device)
