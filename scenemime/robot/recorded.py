"""A take that came as a robot's own motion. That robot follows it as it is, and is not retargeted."""

import numpy as np

from scenemime.motion.motion import Motion
from scenemime.robot.retarget import resampled_poses
from scenemime.sim.robot import Robot
from scenemime.storage import load_arrays, save_arrays
from scenemime.workspace import TakePaths


def save_recorded(robot: Robot, poses: np.ndarray, rate: float, take: TakePaths) -> None:
    """Keep poses (T, nq) beside the take's motion. That one's root is noted, to tell when it has been replaced."""
    root = Motion.load(take.motion).root
    save_arrays(take.robot, joint_names=robot.joints, fps=rate, qpos=poses, root=root)


def load_recorded(take: TakePaths, robot: Robot, rate: float, root: np.ndarray) -> np.ndarray | None:
    """The poses at `rate`, if the take has some for these joints and its motion is still the one made of them."""
    if not take.robot.exists():
        return None
    file = load_arrays(take.robot, "joint_names", "fps", "qpos", "root")
    same = tuple(file["joint_names"]) == robot.joints and file["root"].shape == root.shape
    return resampled_poses(file["qpos"], float(file["fps"]), rate) if same and np.allclose(file["root"], root) else None
