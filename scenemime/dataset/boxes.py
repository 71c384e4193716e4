"""Upright boxes, of which all built furniture is made, and how near a moving body comes to them."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.motion import Motion
from scenemime.rotations import X, Z, about, rotate

_LIMBS = (
    ("hip", "knee", 0.06), ("knee", "ankle", 0.045), ("shoulder", "elbow", 0.04), ("elbow", "hand", 0.03),
    ("hip", "collar", 0.07),
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Box:
    """From `low` to `high` (3,) in a frame that stands on the floor at `origin` (3,), turned by `yaw`."""

    origin: np.ndarray
    yaw: float
    low: np.ndarray
    high: np.ndarray

    def spanning(self, low: tuple[float, float, float], high: tuple[float, float, float]) -> "Box":
        """Another box in the same frame."""
        return replace(self, low=np.array(low), high=np.array(high))

    def clearance(self, spheres: np.ndarray) -> float:
        """The least distance to spheres (n, 4) of centre and radius; negative where one cuts into the box."""
        local = (spheres[:, :3] - self.origin) @ about(Z, self.yaw)
        outside = np.maximum(self.low - local, local - self.high)
        distances = np.linalg.norm(outside.clip(0), axis=1) + outside.max(1).clip(max=0)
        return float((distances - spheres[:, 3]).min(initial=np.inf))

    def hulls(self, roughness: float, rng: np.random.Generator) -> list[np.ndarray]:
        """Its corners. A rough box comes in pieces whose corners are off by `roughness`, as a scan gives it."""
        pieces = np.where((self.high - self.low > 0.38) & (roughness > 0), [2, 2, 1], 1)
        size, corners = (self.high - self.low) / pieces, np.array(list(product((0, 1), repeat=3)))
        boxes = [self.low + (np.array(piece) + corners) * size for piece in np.ndindex(*pieces)]
        return [(box + rng.normal(0, roughness, (8, 3))) @ about(Z, self.yaw).T + self.origin for box in boxes]


def swept_spheres(motion: Motion) -> np.ndarray:
    """(n, 4) spheres that fill the space through which the body moves."""
    joints, body = motion.joints, motion.body
    parts = [(joints[:, JOINT[name]], 0.1) for name in ("spine2", "spine3", "head")]
    sole = np.vstack([body.sole, body.sole.mean(0), body.sole[1] + 0.045 * X + 0.01 * Z]) + 0.02 * Z
    for side in SIDES:
        ankle = JOINT[f"{side}_ankle"]
        parts += [(joints[:, ankle] + rotate(motion.rotations[:, ankle], point), 0.02) for point in sole]
        parts.append((joints[:, JOINT[f"{side}_hip"]], body.seat_depth))
        for upper, lower, radius in _LIMBS:
            start, end = joints[:, JOINT[f"{side}_{upper}"]], joints[:, JOINT[f"{side}_{lower}"]]
            parts += [(start + share * (end - start), radius) for share in (0.25, 0.5, 0.75, 1.0)]
    spheres = np.vstack([np.c_[centres, np.full(len(centres), radius)] for centres, radius in parts])
    return spheres[np.unique(np.round(spheres / 0.015).astype(int) @ 4099 ** np.arange(4), return_index=True)[1]]
