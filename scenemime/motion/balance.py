"""Shift the pelvis until the motion is one that its body can balance.

The actor's mass was spread otherwise than our body's, and skeletons place their joints differently, so a copied pose
can stand with its weight beside its feet. The cure is the least shift that brings the centre of pressure, as an
inverted pendulum gives it, back under the planted feet.
"""

from dataclasses import replace

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import maximum_filter1d

from scenemime.body.skeleton import JOINT, MASS_SHARES, SIDES
from scenemime.motion.legs import ANKLES, BALLS, KNEES, reach_ankles
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.signals import smooth, speed
from scenemime.rotations import X, rotate

MAX_SHIFT = 0.08
PROPPED, PROPPED_WHEN_LOW = 0.2, 0.07
"""A body whose weight stays further than this from its feet leans or sits on something, and is left alone."""
_SLACK = 0.02
_CENTRE_HEIGHT = 0.095 * 9.81
_HANDS = [JOINT[f"{side}_hand"] for side in SIDES]


def centre_of_mass(motion: Motion) -> np.ndarray:
    """(T, 3)"""
    return np.array(MASS_SHARES) @ (motion.joints + rotate(motion.rotations, motion.body.bounds.mean(1)))


def balance(motion: Motion) -> Motion:
    """The motion with its weight over its planted feet, which stay where they are."""
    touching = motion.contacts[:, [*ANKLES, *BALLS]]
    ends = np.array([motion.body.sole[0] + 0.04 * X, motion.body.sole[1] + 0.02 * X])
    soles = motion.joints[:, None, ANKLES] + rotate(motion.rotations[:, None, ANKLES], ends[:, None])
    soles = soles.reshape(len(motion), 4, 3)[..., :2]
    centre = centre_of_mass(motion)[:, :2]
    shift = steadying(motion, centre - _lag(centre, _CENTRE_HEIGHT), soles, touching, _CENTRE_HEIGHT, _SLACK)
    root = motion.root + np.pad(shift, ((0, 0), (0, 1))) / 0.85  # the lower legs stay behind
    return reach_ankles(replace(motion, root=root), motion.joints[:, ANKLES])


def steadying(
    motion: Motion, pressure: np.ndarray, soles: np.ndarray, touching: np.ndarray, height: float, slack: float
) -> np.ndarray:
    """(T, 2) the shift of a centre of mass at `height` that brings its `pressure` within `slack` of the feet.

    Those are the points of `soles` (T, n, 2) that are `touching`.
    """
    centre, pendulum = centre_of_mass(motion)[:, :2], height / 9.81 * FPS**2
    lean = np.linalg.norm(_towards(centre, soles, touching), axis=1)
    on_hands_or_knees = motion.joints[:, [*_HANDS, *KNEES], 2].min(1) < 0.1
    upright = (motion.root[:, 2] - motion.joints[:, ANKLES, 2].min(1)) / motion.body.leg_length
    propped = smooth(lean, 8.0) > np.interp(upright, [0.85, 0.95], [PROPPED_WHEN_LOW, PROPPED])
    helped = motion.contacts[:, 0] | on_hands_or_knees | propped
    weight = smooth(1.0 - maximum_filter1d(helped | (speed(smooth(motion.root, 3.0)) > 1.8), 25), 4.0)[:, None]
    bands = np.array([[-pendulum], [1 + 2 * pendulum]]).repeat(len(motion), 1)
    bands[1, [0, -1]] -= pendulum
    shift = np.zeros_like(centre)
    for _ in range(6):
        miss = _towards(pressure + shift - _lag(shift, height), soles, touching)
        size = np.linalg.norm(miss, axis=1, keepdims=True)
        shift += solveh_banded(bands, weight * miss * (size - slack).clip(0, PROPPED) / (size + 1e-9))
        shift *= MAX_SHIFT / np.linalg.norm(shift, axis=1, keepdims=True).clip(MAX_SHIFT)
    return weight * shift


def _lag(centre: np.ndarray, height: float) -> np.ndarray:
    """How far the pressure trails a centre of mass that moves so."""
    return height / 9.81 * FPS**2 * np.pad(smooth(np.diff(centre, 2, axis=0), 1.5), ((1, 1), (0, 0)), "edge")


def _towards(points: np.ndarray, corners: np.ndarray, used: np.ndarray) -> np.ndarray:
    """(T, 2) from each point to the convex hull of its `used` corners (T, n, 2); zero where none is used."""
    frames = np.arange(len(points))
    offsets = corners - points[:, None]
    nearest = offsets[frames, used.argmax(1)]
    for _ in range(12):  # Gilbert's walk towards the origin
        step = offsets[frames, np.where(used, (offsets * nearest[:, None]).sum(-1), np.inf).argmin(1)] - nearest
        nearest = nearest + step * (-(nearest * step).sum(1) / ((step**2).sum(1) + 1e-12)).clip(0, 1)[:, None]
    return nearest * np.any(used, axis=1, keepdims=True)
