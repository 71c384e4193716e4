"""Bend the legs to put the ankles somewhere, and keep one leg out of the other."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.motion import Motion
from scenemime.motion.signals import smooth
from scenemime.rotations import Y, Z, basis, unit

HIPS, KNEES, ANKLES, BALLS = ([JOINT[f"{s}_{part}"] for s in SIDES] for part in ("hip", "knee", "ankle", "foot"))
LEG_GAP = 0.1
"""The least distance between the axes of the two lower legs and feet."""
MAX_PUSH = 0.1


def reach_ankles(motion: Motion, ankles: np.ndarray) -> Motion:
    """Bend the legs so that the ankles lie at `ankles` (T, 2, 3), lowering the pelvis where a stance needs it."""
    world, hips = motion.rotations.copy(), motion.joints[:, HIPS]
    bones = np.diff(motion.body.joints[[HIPS, KNEES, ANKLES]], axis=0)
    thigh, shin = np.linalg.norm(bones, axis=-1)[..., None]
    short = np.linalg.norm(ankles - hips, axis=-1) - 0.997 * motion.body.leg_length
    short *= (motion.contacts[:, ANKLES] | motion.contacts[:, BALLS]) * (unit(hips - ankles)[..., 2] > 0.6)
    lower = smooth(maximum_filter1d(short.max(1).clip(0), 7), 2.0)[:, None] * Z
    reach = ankles - hips + lower[:, None]
    length = np.linalg.norm(reach, axis=-1, keepdims=True).clip(0.1, 0.999 * (thigh + shin))
    along = (thigh**2 - shin**2 + length**2) / (2 * length)
    forward = unit(np.cross(reach, world[:, HIPS] @ Y))
    knee = along * unit(reach) + np.sqrt((thigh**2 - along**2).clip(0)) * forward
    hinge = np.cross(forward, reach)
    for joints, rest, bone in ((HIPS, bones[0], knee), (KNEES, bones[1], length * unit(reach) - knee)):
        world[:, joints] = basis(bone, hinge) @ basis(rest, Y).swapaxes(-1, -2)
    return replace(motion, root=motion.root - lower, rotations=world)


def uncross(motion: Motion) -> Motion:
    """Move a swinging foot aside where its leg would pass through the other."""
    free = ~(motion.contacts[:, ANKLES] | motion.contacts[:, BALLS])
    freedom = free * smooth(1.0 * free, 1.0) * [1, -1]
    frames, shares = np.arange(len(motion)), np.linspace(0, 1, 6)[:, None]
    first, push = motion.joints[:, ANKLES], np.zeros((len(motion), 3))
    for _ in range(3):
        knees, ankles, balls = (motion.joints[:, joints, None] for joints in (KNEES, ANKLES, BALLS))
        axes = np.concatenate([knees + shares * (ankles - knees), ankles + shares[2::3] * (balls - ankles)], 2)
        apart = (axes[:, 0, :, None] - axes[:, 1, None]).reshape(len(motion), -1, 3)
        nearest = apart[frames, np.linalg.norm(apart, axis=-1).argmin(1)]
        overlap = (LEG_GAP - np.linalg.norm(nearest, axis=1)).clip(0)
        # Where the axes all but meet, their offset shows no way out; then each leg goes to its own side.
        way = unit(smooth((nearest + 0.02 * motion.rotations[:, 0] @ Y) * overlap[:, None], 2.0) * [1, 1, 0])
        push += smooth(maximum_filter1d(overlap, 5)[:, None] * way, 1.5)
        push *= MAX_PUSH / np.linalg.norm(push, axis=1, keepdims=True).clip(MAX_PUSH)
        motion = reach_ankles(motion, first + freedom[..., None] * push[:, None])
    return motion
