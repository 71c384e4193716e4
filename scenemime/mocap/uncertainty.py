"""Where a take that one phone filmed is least certain, and why."""

from itertools import product

import numpy as np

from scenemime.body.skeleton import SIDES
from scenemime.mocap.lifter.lifted import Lifted
from scenemime.motion.signals import smooth
from scenemime.perception.detections import KEYPOINT

UNSURE = 0.07
"""The lifter's own estimate of a limb's error, in metres, from which the limb counts as uncertain."""
HIDDEN = 0.3
"""So it does under this confidence of the pose network."""
LIMBS = {"arm": ("elbow", "wrist"), "leg": ("knee", "ankle")}
ONE_PHONE = (
    "One phone filmed this take, so it is less certain than with two: most of all along the line of sight, and in "
    "limbs that are behind the body or out of the picture."
)
NO_DEPTH = (
    "The phone recorded no depth, so the person's distance and size come from where the feet meet the floor. They can "
    "be decimetres off, and more on steps or where the feet are hidden."
)


def unsure_limbs(lifted: Lifted, confidence: np.ndarray) -> dict[str, np.ndarray]:
    """By limb, whether (T,) it is uncertain, given the keypoints' `confidence` (T, 25).

    The lifter is too sure of hidden limbs, as the pose network's guesses at them mislead it; so those always count.
    """
    errors, confidence, unsure = smooth(np.linalg.norm(lifted.spread, axis=2), 3), smooth(confidence, 3), {}
    for side, (limb, parts) in product(SIDES, LIMBS.items()):
        ids = [KEYPOINT[f"{side}_{part}"] for part in parts]
        unsure[f"{side} {limb}"] = (errors[:, ids].mean(1) > UNSURE) | (confidence[:, ids].mean(1) < HIDDEN)
    return unsure
