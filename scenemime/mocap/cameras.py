"""One phone's calibration, and its file, `cameras/<phone>.npz`."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from scenemime.storage import load_arrays, save_arrays


@dataclass(frozen=True, eq=False)
class Cameras:
    """Where and when a phone took each of its N frames."""

    frames: np.ndarray
    """(N,) positions in the recording."""
    cam_to_world: np.ndarray
    """(N, 4, 4) in the workspace's frame."""
    offset_s: float
    """When its first frame was taken, on the first phone's clock."""
    depth_scale: float
    """By what its depth is multiplied to agree with the room."""
    sightings: np.ndarray
    """The rows of its perception file that show the person."""
    sync_confidence: float
    """From 0 to 1; it is 1 for the first phone and for an offset that was given."""
    located: float
    """The share of its keyframes that were found in the room."""
    feature_error_px: float
    """The median reprojection error of the room's features."""

    def save(self, path: Path) -> None:
        """Write the file atomically."""
        save_arrays(path, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Cameras":
        """Read the file."""
        names = [field.name for field in fields(cls)]
        file = load_arrays(path, *names)
        values: list[Any] = [file[name] if file[name].ndim else float(file[name]) for name in names]
        return cls(*values)
