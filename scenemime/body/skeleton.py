"""The 24-joint skeleton, in SMPL's order, and its forward kinematics.

With all rotations at identity the body stands in a T-pose: it faces +x, its left is +y, the legs hang straight down,
the soles are flat and the palms face the floor.
"""

import numpy as np

JOINTS = (
    "pelvis", "left_hip", "right_hip", "spine1", "left_knee", "right_knee", "spine2", "left_ankle", "right_ankle",
    "spine3", "left_foot", "right_foot", "neck", "left_collar", "right_collar", "head", "left_shoulder",
    "right_shoulder", "left_elbow", "right_elbow", "left_wrist", "right_wrist", "left_hand", "right_hand",
)  # fmt: skip
PARENTS = (-1, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 9, 9, 12, 13, 14, 16, 17, 18, 19, 20, 21)
JOINT = {name: index for index, name in enumerate(JOINTS)}
SIDES = ("left", "right")
MIRROR = tuple(
    JOINT[name.replace("left", "right") if "left" in name else name.replace("right", "left")] for name in JOINTS
)
"""Each joint's counterpart on the other side."""
_MASS_SHARES = {
    "pelvis": 0.1417, "hip": 0.1266, "knee": 0.0433, "ankle": 0.0117, "foot": 0.002, "spine1": 0.08, "spine2": 0.1,
    "spine3": 0.093, "neck": 0.0123, "head": 0.057, "collar": 0.025, "shoulder": 0.0271, "elbow": 0.0162,
    "wrist": 0.0045, "hand": 0.0016,
}  # fmt: skip
MASS_SHARES = tuple(_MASS_SHARES[name.rpartition("_")[2]] for name in JOINTS)
"""The share of a person's mass in the part that each joint moves."""
LIMB_JOINTS = tuple(
    JOINT[f"{side}_{name}"] for name in ("shoulder", "elbow", "wrist", "hip", "knee", "ankle") for side in SIDES
)
"""The twelve joints over which world error is measured."""


def to_world(local: np.ndarray) -> np.ndarray:
    """World rotations (..., 24, 3, 3) from rotations relative to each joint's parent."""
    world = local.copy()
    for joint, parent in enumerate(PARENTS[1:], 1):
        world[..., joint, :, :] = world[..., parent, :, :] @ local[..., joint, :, :]
    return world


def to_local(world: np.ndarray) -> np.ndarray:
    """The inverse of `to_world`."""
    local = world.copy()
    local[..., 1:, :, :] = world[..., PARENTS[1:], :, :].swapaxes(-1, -2) @ world[..., 1:, :, :]
    return local


def joint_positions(rest_joints: np.ndarray, root: np.ndarray, world: np.ndarray) -> np.ndarray:
    """Joint positions (..., 24, 3) from the T-pose's (24, 3), the pelvis's (..., 3) and world rotations."""
    positions = np.empty(world.shape[:-1])
    positions[..., 0, :] = root
    for joint, parent in enumerate(PARENTS[1:], 1):
        bone = rest_joints[joint] - rest_joints[parent]
        positions[..., joint, :] = positions[..., parent, :] + world[..., parent, :, :] @ bone
    return positions
