"""A first pose in closed form, from the directions between triangulated keypoints."""

import numpy as np
from scipy.ndimage import gaussian_filter1d, median_filter

from scenemime.body.skeleton import JOINT, JOINTS, SIDES, to_local
from scenemime.mocap import anatomy
from scenemime.mocap.rig import Pose
from scenemime.perception.detections import KEYPOINT, TORSO, both_sides
from scenemime.rotations import X, Y, Z, basis, blend, rotate, swing, to_rotvec, unit

MIN_CONFIDENCE = 0.1


def fill_gaps(points: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    """Keypoints (T, 25, 3) without spikes; where one is unsure it is carried along with the torso."""
    centre = _interpolate(points[:, TORSO].mean(1), confidence[:, TORSO].min(1))
    filled = np.stack([_interpolate(points[:, k] - centre, confidence[:, k]) for k in range(points.shape[1])], 1)
    return gaussian_filter1d(median_filter(filled + centre[:, None], 5, mode="nearest", axes=0), 1, 0, mode="nearest")


def _interpolate(values: np.ndarray, confidence: np.ndarray) -> np.ndarray:
    sure = np.flatnonzero(confidence >= min(MIN_CONFIDENCE, confidence.max()))
    return np.stack([np.interp(np.arange(len(values)), sure, column[sure]) for column in values.T], 1)


def first_pose(points: np.ndarray, shared_size: int) -> Pose:
    """The average body, with its trunk and limbs along keypoints (T, 25, 3)."""
    hips, shoulders = points[:, both_sides("hip")], points[:, both_sides("shoulder")]
    up, across_chest = shoulders.mean(1) - hips.mean(1), shoulders[:, 0] - shoulders[:, 1]
    chest = _turn(Z, Y, up, across_chest)
    pelvis = _turn(Z, Y, up, hips[:, 0] - hips[:, 1] + 0.5 * across_chest)
    world = np.repeat(chest[:, None], len(JOINTS), 1)
    for step, name in enumerate(("pelvis", "spine1", "spine2")):
        world[:, JOINT[name]] = blend(pelvis, chest, step / 3)
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        for parent, along, hinge, names in (
            (pelvis, -Z, Y, ("hip", "knee", "ankle", "foot")),
            (chest, outward, np.cross(outward, X), ("shoulder", "elbow", "wrist", "hand")),
        ):
            upper, lower = unit(
                np.diff(points[:, [KEYPOINT[f"{side}_{name}"] for name in names[:3]]], axis=1)
            ).swapaxes(0, 1)
            untwisted = swing(parent @ along, upper) @ parent @ hinge
            seen = np.cross(upper, lower)
            axis = 0.3 * untwisted + seen * ((seen * untwisted).sum(1, keepdims=True) > -0.3)
            world[:, JOINT[f"{side}_{names[0]}"]] = _turn(along, hinge, upper, axis)
            world[:, [JOINT[f"{side}_{name}"] for name in names[1:]]] = _turn(along, hinge, lower, axis)[:, None]
    root = hips.mean(1) + rotate(pelvis, 0.03 * Z)
    return Pose(root, pelvis, anatomy.to_angles(to_rotvec(to_local(world))), np.zeros(shared_size))


def _turn(first: np.ndarray, second: np.ndarray, new_first: np.ndarray, new_second: np.ndarray) -> np.ndarray:
    """The rotations that take `first` to `new_first`, and `second` as near to `new_second` as they can."""
    return basis(new_first, new_second) @ basis(first, second).T
