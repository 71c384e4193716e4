"""Keep one leg out of the other.

Our body's hips and thighs are not the actor's, so copied legs can pass through each other, which no simulated body can
follow. A push aside mends most of that. Where the legs cross, the way round must be chosen for a whole step at once,
and is searched for.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import binary_dilation, maximum_filter1d

from scenemime.motion.legs import ANKLES, BALLS, HIPS, KNEES, bent_knees, reach_ankles
from scenemime.motion.motion import Motion
from scenemime.motion.signals import smooth, stretches
from scenemime.rotations import Y, Z, about, rotate, unit

MAX_PUSH = 0.1
TOLERANCE = 0.025
"""Flesh gives this much."""
_ALONG = np.array([0.5, 0.7, 0.85, 1, 1.2, 1.4, 1.6, 1.8, 2, 2.4, 2.9])
"""Spheres on a leg, from the hip at 0 over the knee and the ankle to the ball of the foot at 3."""
_SPHERES = np.stack([np.interp(_ALONG, range(4), corner) for corner in np.eye(4)], 1)
_RADII = np.interp(_ALONG, [0.85, 1.2, 2], [0.075, 0.06, 0.058])
"""As shares of the leg's length."""
_MARGIN, _KNOT_FRAMES, _LONGEST = 6, 5, 90
_SPREAD = np.array([0.05, 0.05, 0.03, 0.05, 0.05, 0.03, 0.25, 0.25, 0.015, 0.015, 0.01, 0.15])
"""A usual size of each change: the two free ankles' shifts, the two knees' swivel, and the pelvis's shift and turn."""


def uncross(motion: Motion) -> Motion:
    """The motion with its legs clear of each other. Planted feet stay where they are."""
    motion = _pushed_aside(motion)
    deep = _overlaps(_legs(motion), motion).max((-1, -2)) > TOLERANCE
    changes = np.zeros((len(motion), len(_SPREAD)))
    for run in stretches(binary_dilation(deep, iterations=_MARGIN)):
        if 1 < run.stop - run.start <= _LONGEST:  # legs that stay crossed for longer are resting on each other
            changes[run] = _way_round(motion[run], run.start > 0, run.stop < len(motion))
    if not changes.any():
        return motion
    _, ankles, turns = _changed(motion, changes)
    world = motion.rotations.copy()
    world[:, 0], world[:, HIPS] = about(Z, changes[:, 11]) @ world[:, 0], turns @ world[:, HIPS]
    return reach_ankles(replace(motion, root=motion.root + changes[:, 8:11], rotations=world), ankles)


def _legs(motion: Motion) -> np.ndarray:
    """(T, leg, hip to ball, 3)"""
    return motion.joints[:, np.transpose([HIPS, KNEES, ANKLES, BALLS])]


def _apart(legs: np.ndarray) -> np.ndarray:
    spheres = _SPHERES @ legs
    return spheres[..., 0, :, None, :] - spheres[..., 1, None, :, :]


def _overlaps(legs: np.ndarray, motion: Motion) -> np.ndarray:
    """(..., spheres, spheres) how deep each of the left leg's lies in each of the right's."""
    return motion.body.leg_length * (_RADII[:, None] + _RADII) - np.linalg.norm(_apart(legs), axis=-1)


def _freedom(motion: Motion) -> np.ndarray:
    """(T, leg) from 0 for a planted foot to 1 in mid-swing."""
    free = ~(motion.contacts[:, ANKLES] | motion.contacts[:, BALLS])
    return free * smooth(1.0 * free, 1.0)


def _pushed_aside(motion: Motion) -> Motion:
    shares, frames = _freedom(motion) * [1, -1], np.arange(len(motion))
    first, push = motion.joints[:, ANKLES], np.zeros((len(motion), 3))
    below_knee = np.outer(_ALONG >= 1, _ALONG >= 1).ravel()
    for _ in range(3):
        legs = _legs(motion)
        depths = _overlaps(legs, motion).reshape(len(motion), -1) * below_knee
        nearest, overlap = _apart(legs).reshape(len(motion), -1, 3)[frames, depths.argmax(1)], depths.max(1)
        # Where the axes all but meet, their offset shows no way out; then each leg goes to its own side.
        way = unit(smooth((nearest + 0.02 * motion.rotations[:, 0] @ Y) * overlap[:, None], 2.0) * [1, 1, 0])
        push += smooth(maximum_filter1d(overlap, 5)[:, None] * way, 1.5)
        push *= MAX_PUSH / np.linalg.norm(push, axis=1, keepdims=True).clip(MAX_PUSH)
        motion = reach_ankles(motion, first + shares[..., None] * push[:, None])
    return motion


def _changed(motion: Motion, changes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The hips, the ankles and the turn of each leg about its line, under changes (..., T, len(_SPREAD))."""
    pushes = changes[..., :6].reshape(*changes.shape[:-1], 2, 3).copy()
    pushes[..., 2] = np.abs(pushes[..., 2])
    ankles = motion.joints[:, ANKLES] + _freedom(motion)[..., None] * pushes
    beside = rotate(about(Z, changes[..., 11:]), motion.joints[:, HIPS] - motion.root[:, None])
    hips = (motion.root + changes[..., 8:11])[..., None, :] + beside
    return hips, ankles, about(unit(ankles - hips), changes[..., 6:8])


def _way_round(motion: Motion, fade_in: bool, fade_out: bool) -> np.ndarray:
    """The least smooth changes (T, len(_SPREAD)) that clear the legs, by the cross-entropy method."""
    knots = np.linspace(0, len(motion) - 1, len(motion) // _KNOT_FRAMES + 3)
    curves = np.stack([np.interp(range(len(motion)), knots, row) for row in np.eye(len(knots))], 1)
    curves = smooth(curves[:, int(fade_in) : len(knots) - fade_out], 1.0)
    rng, foot = np.random.default_rng(0), motion.joints[:, BALLS] - motion.joints[:, ANKLES]
    mean = np.zeros((curves.shape[1], len(_SPREAD)))
    spread = np.ones_like(mean)
    for detail in np.linspace(0.1, 0.9, 14):  # at first whole steps move, which settles who passes in front
        noise = detail * rng.normal(size=(64, *mean.shape)) + (1.5 - detail) * rng.normal(size=(64, 1, len(_SPREAD)))
        tries = mean + spread * noise
        sizes = curves @ tries
        hips, ankles, turns = _changed(motion, sizes * _SPREAD)
        knees, reach = bent_knees(motion.body, ankles - hips, (turns @ motion.rotations[:, HIPS]) @ Y)
        legs = np.stack([hips, hips + knees, hips + reach, hips + reach + foot], -2)
        depth = (_overlaps(legs, motion).max((-1, -2)) - TOLERANCE / 2).clip(0)
        missed = np.linalg.norm(hips + reach - ankles, axis=-1).sum(-1)
        best = tries[(((depth / 0.008) ** 2 + (missed / 0.01) ** 2).sum(1) + (sizes**2).sum((1, 2))).argsort()[:8]]
        mean, spread = best.mean(0), 0.7 * spread + 0.3 * best.std(0)
    return curves @ mean * _SPREAD
