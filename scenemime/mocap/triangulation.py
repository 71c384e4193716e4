"""Confidence-weighted triangulation of keypoints from two or more views."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from scenemime.mocap.view import View
from scenemime.motion.motion import FPS
from scenemime.rotations import unit

MAX_GAP_S = 0.12
"""Rays are not interpolated between sightings that lie further apart."""
PULL = 1e-4
"""Of the torso's centre on a point, against 1 for a confident ray. It decides only where rays are parallel."""


@dataclass(frozen=True, eq=False)
class Rays:
    """One view's keypoints at T chosen times."""

    origins: np.ndarray
    """(T, 1, 3)"""
    directions: np.ndarray
    """(T, 25, 3)"""
    confidence: np.ndarray
    """(T, 25); 0 where the person was not seen."""
    centres: np.ndarray
    """(T, 1, 3)"""

    @classmethod
    def at(cls, view: View, times: np.ndarray) -> "Rays":
        """Interpolate a view."""
        place = np.interp(times, view.times, np.arange(len(view)))
        before, after = np.floor(place).astype(int), np.ceil(place).astype(int)
        share = (place - before)[:, None, None]
        seen = (view.times[after] - view.times[before] < MAX_GAP_S) & (
            np.abs(times - np.clip(times, view.times[0], view.times[-1])) < 1e-3
        )

        def mix(values: np.ndarray) -> np.ndarray:
            return (1 - share) * values[before] + share * values[after]

        confidence = np.minimum(view.confidence[before], view.confidence[after]) * seen[:, None]
        return cls(mix(view.origins[:, None]), unit(mix(view.rays)), confidence, mix(view.centres[:, None]))

    def miss(self, points: np.ndarray) -> np.ndarray:
        """(T, 25, 3) from each ray to its point, at right angles."""
        offsets = points - self.origins
        return offsets - self.directions * (offsets * self.directions).sum(-1, keepdims=True)


def common_times(views: Sequence[View]) -> np.ndarray:
    """The take's frame times, from when two views have seen the person until two no longer do."""
    start, end = sorted(view.times[0] for view in views)[1], sorted(view.times[-1] for view in views)[-2]
    return np.arange(max(np.ceil(FPS * start - 0.02), 0), np.floor(FPS * end + 0.02) + 1) / FPS


def triangulate(views: Sequence[Rays]) -> tuple[np.ndarray, np.ndarray]:
    """The points (T, 25, 3) nearest to the weighted rays, and their confidence: that of the second-best view."""
    weights = np.array([view.confidence for view in views])
    seen = weights.max(2)[..., None, None] + 1e-9
    centres = (seen * [view.centres for view in views]).sum(0) / seen.sum(0)
    matrix, vector = PULL * np.eye(3), PULL * centres
    for view, weight in zip(views, weights, strict=True):
        across = np.eye(3) - view.directions[..., :, None] * view.directions[..., None, :]
        across *= (weight + 0.02 * (weight > 0))[..., None, None]
        matrix, vector = matrix + across, vector + (across @ view.origins[..., None])[..., 0]
    return np.linalg.solve(matrix, vector[..., None])[..., 0], np.sort(weights, axis=0)[-2]


def gaps(first: Rays, second: Rays) -> tuple[np.ndarray, np.ndarray]:
    """By how many metres (T, 25), with a sign, matching rays pass each other, and in which direction (T, 25, 3)."""
    across = unit(np.cross(first.directions, second.directions))
    return ((first.origins - second.origins) * across).sum(-1), across
