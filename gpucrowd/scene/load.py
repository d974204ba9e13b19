"""Forwards to scene.py."""

from gpucrowd.scene.scene import restore_scene

__all__ = ["restore_scene"]
