"""A drive's torque as the proto defines it, worked out without the product's quaternion code."""

import numpy as np
from scipy.spatial.transform import Rotation

from scenemime.rotations import unit


def torques(joints, qpos, qvel, targets):
    own, goal = (Rotation.from_quat(np.reshape(quats, (-1, 4)), scalar_first=True) for quats in (qpos[7:], targets))
    stiffness, damping = np.array([(joint.stiffness, joint.damping) for joint in joints]).T[..., None]
    return stiffness * (own.inv() * goal).as_rotvec() - damping * qvel[6:].reshape(-1, 3)


def random_state(rng, qpos, speeds):
    """At the place of `qpos`, in any pose, with the joints spinning at `speeds`."""
    rotations, spins = unit(rng.normal(size=(len(speeds) + 1, 4))), unit(rng.normal(size=(len(speeds), 3)))
    return np.r_[qpos[:3], rotations.ravel()], np.r_[rng.normal(size=6), (spins * speeds[:, None]).ravel()]
