"""Bend the arms to put the wrists somewhere."""

from dataclasses import replace

import numpy as np

from scenemime.body.skeleton import JOINT, SIDES
from scenemime.motion.motion import Motion
from scenemime.rotations import swing, unit

SHOULDERS, ELBOWS, WRISTS, HANDS = (
    [JOINT[f"{side}_{part}"] for side in SIDES] for part in ("shoulder", "elbow", "wrist", "hand")
)


def reach_wrists(motion: Motion, wrists: np.ndarray) -> Motion:
    """The wrists at `wrists` (T, 2, 3), or as near as the arms reach. Elbows keep their side, and hands their turn."""
    shoulders, elbows, own = (motion.joints[:, joints] for joints in (SHOULDERS, ELBOWS, WRISTS))
    upper, lower = (np.linalg.norm(bone, axis=-1, keepdims=True) for bone in (elbows - shoulders, own - elbows))
    line, turn = unit(wrists - shoulders), swing(own - shoulders, wrists - shoulders)
    length = np.linalg.norm(wrists - shoulders, axis=-1, keepdims=True).clip(0.1, 0.9999 * (upper + lower))
    along = (upper**2 - lower**2 + length**2) / (2 * length)
    bones = [(turn @ bone[..., None])[..., 0] for bone in (elbows - shoulders, own - elbows)]
    outward = unit(bones[0] - line * (bones[0] * line).sum(-1, keepdims=True))
    elbow = along * line + np.sqrt((upper**2 - along**2).clip(0)) * outward
    world = motion.rotations.copy()
    for joints, old, new in zip((SHOULDERS, ELBOWS), bones, (elbow, length * line - elbow), strict=True):
        world[:, joints] = swing(old, new) @ turn @ world[:, joints]
    return replace(motion, rotations=world)
