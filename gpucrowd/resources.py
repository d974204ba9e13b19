"""Finds the folders of kernels and example scenes."""

from pathlib import Path
from typing import Literal


def shipped(name: Literal["kernels", "scenes"]) -> Path:
    """The folder's path: inside the package if installed from a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / name if (package / name).is_dir() else package.parent / name
