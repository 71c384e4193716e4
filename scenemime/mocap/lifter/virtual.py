"""Virtual phones: what a pose network and a LiDAR would make of known keypoints, with their usual faults.

The sizes of the faults were measured on BlazePose's output for rendered takes, and widened for real video.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from scipy.ndimage import gaussian_filter1d
from scipy.special import expit

from scenemime.body.skeleton import SIDES
from scenemime.mocap.lifter.sight import Sight
from scenemime.mocap.terms import SWAPPABLE
from scenemime.perception.detections import KEYPOINT, KEYPOINTS, OTHER_SIDE, TORSO
from scenemime.rotations import Z, basis, unit

BONES = (
    ("shoulder", "elbow", 3, 0.045), ("elbow", "index", 5, 0.035), ("hip", "knee", 4, 0.075),
    ("knee", "ankle", 4, 0.06), ("heel", "toe", 2, 0.04), ("shoulder", "hip", 4, 0.11), ("ear", "ear", 1, 0.085),
)  # fmt: skip
"""The body as spheres: between these keypoints so many, of this radius."""
WITHOUT_LIDAR, CUT_OFF, LOST = 0.15, 0.25, 0.1
"""The shares of views without depth, with the person partly out of the picture, and with frames that miss them."""
_PART = [name.split("_")[-1] for name in KEYPOINTS]
_LIMB = np.array(
    [
        next((1 + 2 * k + ids.index(i) % 2 for k, ids in enumerate(SWAPPABLE[:2]) if i in ids), 0)
        for i in range(len(_PART))
    ]
)
"""Each keypoint's limb, from 1 to 4; 0 for trunk and head, of which the network is always sure."""
_ERROR = np.array(
    [{"hip": 0.016, "toe": 0.017, "knee": 0.013, "shoulder": 0.012}.get(part, 0.009) for part in _PART], "f4"
)


def windows(motions: Sequence[np.ndarray], count: int, frames: int, rng: Generator) -> np.ndarray:
    """(count, frames, 25, 3) pieces of motions (T, 25, 3), at other speeds and sizes, and half of them mirrored."""
    lengths = np.array([len(motion) for motion in motions])
    pieces = np.empty((count, frames, len(KEYPOINTS), 3), np.float32)
    for piece, chosen in zip(
        pieces, rng.choice(len(motions), count, p=lengths**0.75 / (lengths**0.75).sum()), strict=True
    ):
        motion, pace = motions[chosen], rng.uniform(0.8, 1.5)
        places = (rng.uniform(0, max(len(motion) - pace * frames, 1)) + pace * np.arange(frames)).clip(
            max=len(motion) - 1.001
        )
        before, share = places.astype(int), (places % 1)[:, None, None]
        piece[:] = rng.uniform(0.93, 1.07) * ((1 - share) * motion[before] + share * motion[before + 1])
    pieces[::2] = pieces[::2, :, OTHER_SIDE] * np.array([1, -1, 1], np.float32)
    return pieces


def film(keypoints: np.ndarray, rng: Generator) -> tuple[Sight, np.ndarray]:
    """A sight of each of `keypoints` (B, T, 25, 3), and the keypoints that the lifter should make of it."""
    noise, torso = _Noise(rng, *keypoints.shape[:2]), keypoints[:, :, TORSO].mean(2)
    origins = _cameras(torso, noise)
    offsets = keypoints - origins[:, :, None]
    distances = np.linalg.norm(offsets, axis=3)
    surface = _first_surface(offsets, offsets / distances[..., None], noise.each(0.85, 1.2))
    hidden = gaussian_filter1d(np.clip((distances - surface - 0.12) / 0.1, 0, 1), 2, axis=1, mode="nearest")
    logits = 3 - 6.5 * hidden + 1.5 * noise.slow(10, 5)[..., _LIMB] + 0.8 * noise.slow(5, len(KEYPOINTS))
    confidence = np.where(_LIMB > 0, expit(logits), 1)
    rays = unit(offsets + _errors(confidence, noise))
    bleeding = np.maximum(noise.slow(2, len(KEYPOINTS)) - 1, 0) * np.where(_LIMB > 0, 0.8, 0.2).astype("f4")
    ranges = (
        np.minimum(surface, distances) + bleeding + noise.each(0.005, 0.03)[..., None] * noise.slow(3, len(KEYPOINTS))
    )
    for limbs, share in zip(SWAPPABLE, (1.7, 2.1, 2.4), strict=True):
        swapped = noise.slow(4)[..., None] > share
        for values, flags in ((rays, swapped[..., None]), (confidence, swapped), (ranges, swapped)):
            values[:, :, limbs] = np.where(flags, values[:, :, OTHER_SIDE[limbs]], values[:, :, limbs])
    confidence *= _in_picture(offsets, torso - origins, noise)

    blind = noise.each(0, 1) < WITHOUT_LIDAR
    ranges[blind[:, 0]] = np.nan
    scale = np.exp(0.1 * blind * noise.slow(30))[..., None]  # without depth the range is a guess, and so is the size
    middle = np.linalg.norm(torso - origins, axis=2) + noise.each(0.015, 0.06) * noise.slow(8)
    centres = origins + scale * middle[..., None] * unit(rays[:, :, TORSO].mean(2))
    return Sight(origins, centres, rays, confidence, ranges), origins[:, :, None] + scale[..., None] * offsets


class _Noise:
    """Random float32 values for B views of T frames."""

    def __init__(self, rng: Generator, views: int, frames: int) -> None:
        self.rng, self.views, self.frames = rng, views, frames

    def each(self, low: float, high: float) -> np.ndarray:
        """(B, 1) one for each view."""
        return self.rng.uniform(low, high, (self.views, 1)).astype(np.float32)

    def slow(self, frames: float, *shape: int) -> np.ndarray:
        """(B, T, *shape) of unit variance, changing over about so many frames."""
        knots = np.arange(-frames, self.frames + frames, frames)
        blend = unit(np.exp(-(((np.arange(self.frames)[:, None] - knots) / frames) ** 2))).astype(np.float32)
        values = self.rng.standard_normal((self.views, len(knots), int(np.prod(shape))), np.float32)
        return (blend @ values).reshape(self.views, self.frames, *shape)


def _cameras(torso: np.ndarray, noise: _Noise) -> np.ndarray:
    azimuth = noise.each(0, 2 * np.pi) + 0.1 * noise.slow(40)
    reach, height = noise.each(1.2, 2.1) ** 2 + 0.1 * noise.slow(40), noise.each(0.7, 1.9) + 0.05 * noise.slow(30)
    followed = (torso + torso.mean(1, keepdims=True)) / 2 * np.array([1, 1, 0], np.float32)
    return followed + np.stack([reach * np.cos(azimuth), reach * np.sin(azimuth), height], 2)


def _spheres() -> tuple[np.ndarray, np.ndarray]:
    """Their centres as blends (S, 25) of keypoints, and their radii (S,)."""
    each, blends, radii = np.eye(len(KEYPOINTS)), [], []
    for side in SIDES:
        for start, end, count, radius in BONES:
            for share in np.linspace(0, 1, count):
                blend = (1 - share) * each[KEYPOINT[f"{side}_{start}"]] + share * each[KEYPOINT[f"{side}_{end}"]]
                inward = 0.25 if end == "hip" else 0.4 if end == "ear" else 0
                blends.append((1 - inward) * blend + inward * blend[OTHER_SIDE])
                radii.append(radius)
    return np.array(blends, np.float32), np.array(radii, np.float32)


def _first_surface(offsets: np.ndarray, rays: np.ndarray, girth: np.ndarray) -> np.ndarray:
    """(B, T, 25) the range at which each ray meets the body; far if it does not."""
    (blends, radii), ranges = _spheres(), np.empty(rays.shape[:3], np.float32)
    for view in range(len(rays)):
        centres = blends @ offsets[view]
        along = centres @ rays[view].swapaxes(1, 2)
        inside = along**2 + ((girth[view] * radii) ** 2 - (centres**2).sum(2))[..., None]
        ranges[view] = (along - np.sqrt(np.abs(inside)) + np.float32(99) * (inside < 0)).min(1)
    return ranges


def _errors(confidence: np.ndarray, noise: _Noise) -> np.ndarray:
    """(B, T, 25, 3): small and lasting, flickering, large where the network is unsure, and now and then gross."""
    shape = len(KEYPOINTS), 3
    flicker = (-1.0) ** np.arange(noise.frames, dtype=np.float32)[:, None, None]
    usual = 0.6 * noise.slow(6, *shape) + 0.6 * noise.slow(40, *shape) + 0.5 * flicker * noise.slow(2, *shape)
    guess = 0.8 * noise.slow(8, 5, 3)[:, :, _LIMB] + 0.5 * usual
    doubt = 0.06 * (1 - confidence) ** 3 * np.exp(0.7 * noise.slow(20, 5))[..., _LIMB]
    gross = 0.3 * np.maximum(noise.slow(5, 5) - 2, 0)[..., _LIMB] * (_LIMB > 0)
    return (noise.each(0.8, 1.5)[..., None] ** 2 * _ERROR)[..., None] * usual + (doubt + gross)[..., None] * guess


def _in_picture(offsets: np.ndarray, aim: np.ndarray, noise: _Noise) -> np.ndarray:
    """(B, T, 25) bool. The picture's edge is usually under the person, else over or beside them."""
    edges = np.array([[0, -1, 0], [0, 1, 0], [0, 0, 1], [0, 0, -1]], np.float32)
    outward = basis(aim, Z) @ edges[noise.rng.choice(4, noise.views, p=[0.55, 0.15, 0.15, 0.15])][:, None, :, None]
    limit = noise.each(0.2, 0.9) + 0.3 * noise.slow(20) + 9 * (noise.each(0, 1) > CUT_OFF)
    lost = (noise.slow(5) > 1) & (noise.each(0, 1) < LOST)
    return ((offsets @ outward)[..., 0] < np.maximum(limit, 0)[..., None]) & ~lost[..., None]
