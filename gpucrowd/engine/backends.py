"""What the engine asks of both back ends."""

from typing import Any, Protocol

from numpy.typing import NDArray

from gpucrowd.cuda.device import Device
from gpucrowd.engine.schedule import Launch
from gpucrowd.engine.state import World


class Stepper(Protocol):
    """Holds a world in its own memory, whose arrays only `read` and `write` may touch."""

    @property
    def worlds(self) -> tuple[World, ...]:
        """As `turns` gives them."""

    def launch(self, launches: list[Launch], step: int, slots: int) -> None:
        """Run these phases, which take no step, before the step of this number."""

    def advance(self, step: int, steps: int, slots: int) -> None:
        """Take steps from number `step` on. At first, at most `slots` slots are in use."""

    def read(self, array: Any, count: int | None = None) -> NDArray: ...

    def read_later(self, array: Any, count: int) -> Any:
        """An object whose `wait()` gives `array[:count]` as it is now."""

    def write(self, array: Any, values: NDArray, at: int = 0) -> None: ...


def make_stepper(world: World, device: Device | None) -> Stepper:
    if device is None:
        from gpucrowd.engine.cpu.stepper import CpuStepper

        return CpuStepper(world)
    from gpucrowd.engine.cuda.stepper import CudaStepper

    return CudaStepper(world, device)
