"""Bend the legs to put the ankles somewhere."""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d

from scenemime.body.body import Body
from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.motion import Motion
from scenemime.motion.signals import smooth
from scenemime.rotations import Y, Z, basis, unit

HIPS, KNEES, ANKLES, BALLS = ([JOINT[f"{s}_{part}"] for s in SIDES] for part in ("hip", "knee", "ankle", "foot"))


def reach_ankles(motion: Motion, ankles: np.ndarray) -> Motion:
    """Bend the legs so that the ankles lie at `ankles` (T, 2, 3), lowering the pelvis where a stance needs it."""
    world, hips = motion.rotations.copy(), motion.joints[:, HIPS]
    bones = np.diff(motion.body.joints[[HIPS, KNEES, ANKLES]], axis=0)
    short = np.linalg.norm(ankles - hips, axis=-1) - 0.997 * motion.body.leg_length
    short *= (motion.contacts[:, ANKLES] | motion.contacts[:, BALLS]) * (unit(hips - ankles)[..., 2] > 0.6)
    lower = smooth(maximum_filter1d(short.max(1).clip(0), 7), 2.0)[:, None] * Z
    knee, ankle = bent_knees(motion.body, ankles - hips + lower[:, None], world[:, HIPS] @ Y)
    hinge = np.cross(np.cross(ankle, world[:, HIPS] @ Y), ankle)
    for joints, rest, bone in ((HIPS, bones[0], knee), (KNEES, bones[1], ankle - knee)):
        world[:, joints] = basis(bone, hinge) @ basis(rest, Y).swapaxes(-1, -2)
    return replace(motion, root=motion.root - lower, rotations=world)


def bent_knees(body: Body, reach: np.ndarray, hinges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The knees and ankles (..., 2, 3), from the hips, of legs that go as far along `reach` as they can."""
    thigh, shin = np.linalg.norm(np.diff(body.joints[[HIPS, KNEES, ANKLES]], axis=0), axis=-1)[..., None]
    length = np.linalg.norm(reach, axis=-1, keepdims=True).clip(0.1, 0.999 * (thigh + shin))
    along = (thigh**2 - shin**2 + length**2) / (2 * length)
    forward = unit(np.cross(reach, hinges))
    return along * unit(reach) + np.sqrt((thigh**2 - along**2).clip(0)) * forward, length * unit(reach)
