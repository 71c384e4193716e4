"""One person's measurements: all that retargeting and simulation need of a body model."""

from dataclasses import dataclass

import numpy as np

from scenemime.body.skeleton import JOINT


@dataclass(frozen=True, eq=False)
class Body:
    """A body in the skeleton's T-pose, standing on z = 0."""

    shape: np.ndarray
    """(K,) coordinates in the body model's shape space."""
    joints: np.ndarray
    """(24, 3) joint positions."""
    bounds: np.ndarray
    """(24, 2, 3) low and high corner of the flesh that each joint moves, measured from that joint."""
    mass: float
    """Kilograms."""

    @property
    def height(self) -> float:
        """Standing height."""
        return float(self.joints[JOINT["head"], 2] + self.bounds[JOINT["head"], 1, 2])

    @property
    def leg_length(self) -> float:
        """From hip to knee to ankle."""
        leg = self.joints[[JOINT["left_hip"], JOINT["left_knee"], JOINT["left_ankle"]]]
        return float(np.linalg.norm(np.diff(leg, axis=0), axis=1).sum())
