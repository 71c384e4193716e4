"""Retargeting to the G1: frames per second, and how deep the robot lies in the room, beside GMR on the same takes.

Usage: python -m benchmarks.retargeting WORKSPACE [--gmr CHECKOUT]

CHECKOUT is a clone of YanjieZe/GMR, which needs `pip install mink rich`. Times are CPU time of one thread.
"""

import argparse
import importlib
import sys
import time
import types
from collections.abc import Callable
from pathlib import Path

import mujoco
import numpy as np
from threadpoolctl import threadpool_limits

from scenemime.body.skeleton import JOINTS
from scenemime.motion.motion import FPS
from scenemime.robot.retarget import retarget
from scenemime.rotations import X, Y, Z, to_quat
from scenemime.sim.mujoco_sim import compile_world
from scenemime.sim.robot import Robot, load_robot
from scenemime.sim.simulator import World
from scenemime.tasks.takes import Take, load_takes

STATED_FPS = 70
"""The most that GMR's README reports."""


def with_gmr(checkout: Path) -> Callable[[Take], tuple[np.ndarray, float]]:
    """GMR's retargeting alone, without its viewer. Its model is loaded before the clock starts."""
    package = sys.modules["general_motion_retargeting"] = types.ModuleType("general_motion_retargeting")
    package.__path__ = [str(checkout / package.__name__)]
    solver = importlib.import_module(f"{package.__name__}.motion_retarget").GeneralMotionRetargeting

    def run(take: Take) -> tuple[np.ndarray, float]:
        motion, gmr = take.motion, solver("smplx", "unitree_g1", take.motion.body.height)
        turns = to_quat(motion.rotations @ np.stack([Y, Z, X], 1))  # SMPL rests with Y up
        frames = [
            dict(zip(JOINTS, zip(*pose, strict=True), strict=True)) for pose in zip(motion.joints, turns, strict=True)
        ]
        started = time.process_time()
        return np.array([gmr.retarget(frame) for frame in frames]), time.process_time() - started

    return run


def describe(poses: np.ndarray, seconds: float, take: Take, robot: Robot) -> str:
    """The speed, and the worst overlap, joint angle and joint speed."""
    model, deepest = compile_world(World(robot, take.world.hulls), 1), 0.0
    data = mujoco.MjData(model)
    for data.qpos in poses:
        mujoco.mj_kinematics(model, data)
        mujoco.mj_collision(model, data)
        deepest = max(deepest, -data.contact.dist.min(initial=0))
    beyond = np.abs(poses[:, 7:] - poses[:, 7:].clip(*robot.ranges)).max()
    fastest = (np.abs(np.diff(poses[:, 7:], axis=0)) * FPS / robot.speeds).max()
    return (
        f"{len(poses) / seconds:5.0f} frames/s, overlap {1000 * deepest:5.1f} mm, "
        f"{beyond:.3f} rad past a limit, {fastest:.0%} of top speed"
    )


def main() -> None:
    """Print a line per take and method."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspace", type=Path)
    parser.add_argument("--gmr", type=Path)
    args = parser.parse_args()
    robot, takes, peer = load_robot("g1"), load_takes([args.workspace]), args.gmr and with_gmr(args.gmr)
    assert robot
    threadpool_limits(1)
    retarget(takes[0].motion[:5], robot)  # loads the compiled kinematics
    for take in takes:
        started = time.process_time()
        poses = retarget(take.motion, robot, take.world.hulls, take.ground).poses
        seconds, other = time.process_time() - started, len(poses) / STATED_FPS
        print(f"{take.name:12} scenemime {describe(poses, seconds, take, robot)}")
        if peer:
            poses, other = peer(take)
            print(f"{take.name:12} GMR       {describe(poses, other, take, robot)}")
        print(f"{take.name:12} {other / seconds:.1f}x {'GMR' if peer else f'{STATED_FPS} frames/s'}")


if __name__ == "__main__":
    main()
