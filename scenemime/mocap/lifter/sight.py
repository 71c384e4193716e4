"""What the lifter is given of one view, and the form in which its network takes that."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy.ndimage import gaussian_filter1d

from scenemime.mocap.view import View
from scenemime.perception.detections import KEYPOINTS
from scenemime.rotations import Z, basis

REACH = 0.6
"""Depth that is further than this from the torso's, in metres, is not the person's."""
FEATURES = 7 * len(KEYPOINTS) + 7


@dataclass(frozen=True, eq=False)
class Sight:
    """T frames, `1 / FPS` apart, in the room's frame; perhaps for a batch of views. The fields are those of `View`."""

    origins: np.ndarray
    centres: np.ndarray
    rays: np.ndarray
    confidence: np.ndarray
    ranges: np.ndarray

    @classmethod
    def of(cls, view: View) -> "Sight":
        """From a view with a sighting for each frame. Where it saw nobody, the person is taken to move on evenly."""
        frames, seen = np.arange(len(view)), view.seen if view.seen.any() else slice(None)
        origins, centres = (
            np.stack([np.interp(frames, frames[seen], axis) for axis in points[seen].T], 1)
            for points in (view.origins, view.centres)
        )
        return cls(origins, centres, view.rays, view.confidence, view.ranges)

    def __getitem__(self, rows: object) -> "Sight":
        return Sight(*(getattr(self, field.name)[rows] for field in fields(self)))

    @cached_property
    def middle(self) -> np.ndarray:
        """(..., T, 3) the origin of the network's coordinates: the torso, without jitter."""
        return gaussian_filter1d(self.centres, 2, axis=-2, mode="nearest")

    @cached_property
    def axes(self) -> np.ndarray:
        """(..., T, 3, 3) their axes, as columns: away from the camera, up, and to the right."""
        return basis(self.middle - self.origins, Z).astype(self.rays.dtype)

    def to_own(self, points: np.ndarray) -> np.ndarray:
        """Points (..., T, 25, 3) of the room in the network's coordinates."""
        return (points - self.middle[..., None, :]) @ self.axes

    def to_room(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `to_own`."""
        return points @ self.axes.swapaxes(-1, -2) + self.middle[..., None, :]

    def features(self) -> np.ndarray:
        """(..., T, FEATURES), starting with a first guess at each keypoint's height and its place to the right."""
        distance, rays = np.linalg.norm(self.middle - self.origins, axis=-1, keepdims=True), self.rays @ self.axes
        seen = self.confidence > 0
        flat = np.clip(distance[..., None] * rays[..., 1:] / np.maximum(rays[..., :1], 0.1), -1.5, 1.5)
        depth = self.ranges * rays[..., 0] - distance
        measured = seen & (np.abs(depth) < REACH)
        weighted = flat * np.minimum(2 * self.confidence, 1)[..., None]
        pairs = [pair.reshape(*distance.shape[:-1], -1) for pair in (weighted, flat * seen[..., None])]
        moves = np.gradient(self.middle, axis=-2)[..., None, :] @ self.axes
        turns = (np.gradient(self.axes[..., 0], axis=-2) * self.axes[..., 2]).sum(-1, keepdims=True)
        motion = np.clip(15 * np.concatenate([moves[..., 0, :], turns], -1), -2, 2)
        whole = [self.axes[..., 2, :2], np.minimum(1 / distance, 1), motion]
        each = [*pairs, 3 * np.where(measured, depth, 0), 0.3 * measured, 0.5 * self.confidence]
        return np.concatenate([*each, *whole], -1, dtype=np.float32)
