"""Write BVH: Y up, centimetres, from a T-pose."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from scenemime.body.skeleton import JOINTS
from scenemime.export.job import Job
from scenemime.export.rig import Rig, children
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.smpl import TO_SMPL_AXES

CENTIMETRES = 100
ORDER = "ZYX"
_TIP_AXES = {"foot": (0, 1), "head": (2, 1), "left_hand": (1, 1), "right_hand": (1, 0)}
"""For each end of the skeleton, the axis along which it reaches, and whether to the low or the high end."""


def write_bvh(job: Job) -> list[Path]:
    """One `.bvh` per take."""
    return job.write_each(".bvh", _write)


def _write(_: str, motion: Motion, path: Path) -> None:
    rig, listed = Rig.of(motion), list[int]()
    header = ["HIERARCHY", *_hierarchy(0, rig, motion, listed), "MOTION", f"Frames: {len(motion)}"]
    header.append(f"Frame Time: {1 / FPS:.9f}")
    angles = _smooth_angles(rig.rotations[:, listed]).reshape(len(motion), -1)
    np.savetxt(path, np.c_[CENTIMETRES * rig.root, angles], "%.4f", header="\n".join(header), comments="")


def _hierarchy(joint: int, rig: Rig, motion: Motion, listed: list[int]) -> Iterator[str]:
    """The lines of a joint and those below it, whose order is added to `listed`."""
    listed.append(joint)
    name, channels = JOINTS[joint], " ".join(f"{axis}rotation" for axis in ORDER)
    channels = f"3 {channels}" if joint else f"6 Xposition Yposition Zposition {channels}"
    inside = [_offset(rig.offsets[joint]), f"CHANNELS {channels}"]
    inside += [line for child in children(joint) for line in _hierarchy(child, rig, motion, listed)]
    if not children(joint):
        axis, end = _TIP_AXES["foot" if name.endswith("foot") else name]
        inside += ["End Site", "{", "\t" + _offset(TO_SMPL_AXES[:, axis] * motion.body.bounds[joint, end, axis]), "}"]
    yield from (f"{'JOINT' if joint else 'ROOT'} {name}", "{", *(f"\t{line}" for line in inside), "}")


def _offset(metres: np.ndarray) -> str:
    return "OFFSET " + " ".join(f"{value:z.4f}" for value in CENTIMETRES * metres)


def _smooth_angles(rotations: np.ndarray) -> np.ndarray:
    """Degrees (T, n, 3). Of the angles that give a rotation, each frame has those nearest to the frame before."""
    flat = Rotation.from_matrix(rotations.reshape(-1, 3, 3), assume_valid=True)
    angles = flat.as_euler(ORDER, suppress_warnings=True).reshape(rotations.shape[:-1])
    twins = np.pi + angles * [1, -1, 1]
    stay, cross = (np.cos(later[1:] - angles[:-1]).sum(-1) for later in (angles, twins))
    crossed = np.cumsum(np.insert(cross > stay, 0, False, axis=0), axis=0) % 2
    return np.degrees(np.unwrap(np.where(crossed[..., None], twins, angles), axis=0))
