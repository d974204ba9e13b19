"""Keeps a process's last two `Navigation`s, so that its next runs and variants can share them."""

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
_BY_SCENE: WeakKeyDictionary[Scene, Navigation] = WeakKeyDictionary()


@dataclasses.dataclass(frozen=True)
class _CacheKey:
    """All that a `Navigation` depends on. `scene` is only carried along, to build it from."""

    plan: Plan
    radius_min: float
    range: float
    scene: Scene = dataclasses.field(compare=False)


def navigation_of(scene: Scene) -> Navigation:
    """Returns what `Navigation(scene)` would, from the cache if it can.

    Scenes share its arrays if they differ only in their people, in when their gates open and shut,
    or in parameters other than the range and the least radius.
    """
    if scene not in _BY_SCENE:
        plan = dataclasses.replace(
            scene.plan,
            exits=tuple(dataclasses.replace(each, **_ALWAYS_OPEN) for each in scene.plan.exits),
            doors=tuple(dataclasses.replace(each, **_ALWAYS_OPEN) for each in scene.plan.doors),
        )
        own = copy.copy(
            _shared_navigation(_CacheKey(plan, scene.model.radius_min, scene.model.range, scene))
        )
        own.plan = scene.plan
        _BY_SCENE[scene] = own
    return _BY_SCENE[scene]


@functools.lru_cache(maxsize=2)  # variants run one after another, and routes can take gigabytes
def _shared_navigation(key: _CacheKey) -> Navigation:
    return Navigation(key.scene)
