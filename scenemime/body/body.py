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

    @property
    def seat_depth(self) -> float:
        """How far the hip joints lie above a seat, with the flesh pressed as it is when sitting."""
        return float(-0.72 * self.bounds[JOINT["pelvis"], 0, 2])

    @property
    def sole(self) -> np.ndarray:
        """(2, 3) the underside of the heel and of the ball of a foot, from its ankle."""
        ankle, ball = self.joints[JOINT["left_ankle"]], self.joints[JOINT["left_foot"]]
        heel = self.bounds[JOINT["left_ankle"], 0, 0]
        return np.array([[heel, 0, -ankle[2]], [ball[0] - ankle[0], 0, -ankle[2]]])
