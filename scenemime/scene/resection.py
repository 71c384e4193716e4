"""A camera's pose from pixels whose places in the world are known."""

from dataclasses import dataclass

import numpy as np

from scenemime.recordings.cameras import pinhole
from scenemime.scene.native import pycolmap

MAX_ERROR = 0.004
"""Radians between a pixel's ray and its point, for the match to count."""
MIN_INLIERS = 20


@dataclass(frozen=True)
class Resection:
    """A camera that explains enough of the matches."""

    cam_to_world: np.ndarray
    intrinsics: np.ndarray
    inliers: np.ndarray
    """(M,) bool."""


def resect(
    pixels: np.ndarray, points: np.ndarray, intrinsics: np.ndarray, *, find_focal: bool = False
) -> Resection | None:
    """The camera that sees points (M, 3) at pixels (M, 2), though some matches are wrong; None if there is none."""
    if len(pixels) < MIN_INLIERS:
        return None
    colmap = pycolmap()
    (fx, _, cx), (_, fy, cy) = intrinsics[:2]
    camera = colmap.Camera(model="SIMPLE_PINHOLE", width=round(2 * cx), height=round(2 * cy), params=[fx, 0, 0])
    search, refinement = colmap.AbsolutePoseEstimationOptions(), colmap.AbsolutePoseRefinementOptions()
    search.ransac.max_error, search.ransac.random_seed, search.ransac.min_num_trials = MAX_ERROR * fx, 0, 30
    search.estimate_focal_length = refinement.refine_focal_length = find_focal
    refinement.loss_function_scale = MAX_ERROR * fx / 3
    centred = (pixels - (cx, cy)) * (1, fx / fy)
    found = colmap.estimate_and_refine_absolute_pose(centred, np.asarray(points, float), camera, search, refinement)
    if found is None or found["num_inliers"] < MIN_INLIERS:
        return None
    pose = np.vstack([found["cam_from_world"].inverse().matrix(), [0, 0, 0, 1]])
    focal = camera.focal_length
    return Resection(pose, pinhole(focal, focal * fy / fx, cx, cy), np.asarray(found["inlier_mask"], bool))
