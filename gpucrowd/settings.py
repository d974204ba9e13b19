"""The options that replace a scene's `[simulation]` values."""

import dataclasses
from typing import Any

import numpy as np
import pydantic

from gpucrowd.errors import InputError
from gpucrowd.scene import Scene


def with_settings(scene: Scene, **given: Any) -> Scene:
    """Returns the scene with the given `[simulation]` values, ignoring those that are None.

    The scene's document is left unchanged.
    """
    changes = {key: np.asarray(value).tolist() for key, value in given.items() if value is not None}
    try:
        settings = scene.simulation.model_validate(scene.simulation.model_dump() | changes)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
        cause = fault["msg"].replace("Input", "it")
        raise InputError(f"{fault['loc'][0]}: {cause}, not {fault['input']!r}") from None
    early = f"{scene.label}: max_time ends the run before the alarm, so it shows no evacuation"
    notices = [notice for notice in scene.notices if notice != early]
    if settings.alarm_at is not None and settings.max_time <= settings.alarm_at:
        notices.append(early)
    return dataclasses.replace(scene, simulation=settings, notices=tuple(notices))
