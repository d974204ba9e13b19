"""The routes that a process keeps for its next runs, whichever variant those belong to."""

import copy
import dataclasses
import functools
import math
from typing import Any
from weakref import WeakKeyDictionary

from gpucrowd.navigation import Navigation
from gpucrowd.scene import Scene
from gpucrowd.scene.plan import Plan

_ALWAYS_OPEN: dict[str, Any] = {"opens_at": 0.0, "closes_at": math.inf}
_OWN: WeakKeyDictionary[Scene, Navigation] = WeakKeyDictionary()


@dataclasses.dataclass(frozen=True)
class _Ground:
    """All that the routes depend on."""

    plan: Plan
    radius_min: float
    range: float
    scene: Scene = dataclasses.field(compare=False)


def navigation_of(scene: Scene) -> Navigation:
    """Like `Navigation(scene)`. Scenes share its arrays if they differ only in their people, in
    when their gates open and shut, or in parameters other than the range and the least radius.
    """
    if scene not in _OWN:
        plan = dataclasses.replace(
            scene.plan,
            exits=tuple(dataclasses.replace(each, **_ALWAYS_OPEN) for each in scene.plan.exits),
            doors=tuple(dataclasses.replace(each, **_ALWAYS_OPEN) for each in scene.plan.doors),
        )
        own = copy.copy(_shared(_Ground(plan, scene.model.radius_min, scene.model.range, scene)))
        own.plan = scene.plan
        _OWN[scene] = own
    return _OWN[scene]


@functools.lru_cache(maxsize=2)  # variants run one after another, and routes can take gigabytes
def _shared(ground: _Ground) -> Navigation:
    return Navigation(ground.scene)
