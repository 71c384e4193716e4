"""What each phone saw in each frame of a motion, beside the fitted keypoints; and its file, `keypoints.npz`."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from scenemime.mocap.lifter.sight import Sight
from scenemime.storage import load_arrays, save_arrays

_SIGHT = [field.name for field in fields(Sight)]


@dataclass(frozen=True, eq=False)
class Evidence:
    """T frames and V phones, by name, in the workspace's frame."""

    keypoints: np.ndarray
    """(T, 25, 3) of the fitted body."""
    keypoints_seen: np.ndarray
    """(V, T, 25, 3) the same at the instants of each phone's nearest frames."""
    sights: Sight
    """A batch of V."""

    @classmethod
    def of(cls, keypoints: np.ndarray, seen: Sequence[np.ndarray], sights: Sequence[Sight]) -> "Evidence":
        """From each phone's own."""
        return cls(keypoints, np.array(seen), Sight(*(np.array([getattr(s, name) for s in sights]) for name in _SIGHT)))

    def save(self, path: Path) -> None:
        """Write the file atomically."""
        arrays = {"keypoints": self.keypoints, "keypoints_seen": self.keypoints_seen}
        arrays |= {name: getattr(self.sights, name) for name in _SIGHT}
        save_arrays(path, **{name: array.astype(np.float32) for name, array in arrays.items()})

    @classmethod
    def load(cls, path: Path) -> "Evidence":
        """Read the file."""
        file = load_arrays(path, "keypoints", "keypoints_seen", *_SIGHT)
        return cls(file["keypoints"], file["keypoints_seen"], Sight(*(file[name] for name in _SIGHT)))
