"""A body's motion in a workspace's frame, and its file, `motion.npz`."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from scenemime.body.body import Body
from scenemime.body.skeleton import MIRROR, joint_positions, to_local, to_world
from scenemime.rotations import Z, about, from_quat, to_quat
from scenemime.storage import load_arrays, save_arrays

FPS = 30
"""Frames per second of every motion, and the humanoid's control rate."""


@dataclass(frozen=True, eq=False)
class Motion:
    """T poses of one body, `1 / FPS` apart."""

    body: Body
    root: np.ndarray
    """(T, 3) pelvis positions."""
    rotations: np.ndarray
    """(T, 24, 3, 3) world rotation of each joint, from the skeleton's T-pose."""
    contacts: np.ndarray
    """(T, 24) whether the part that a joint moves rests on the scene: ankles stand for heels, feet for balls."""
    start: float = 0.0
    """The time of the first frame, in seconds on the take's clock."""

    def __len__(self) -> int:
        return len(self.root)

    def __getitem__(self, frames: slice) -> "Motion":
        start = float(self.times[frames][0])
        return Motion(self.body, self.root[frames], self.rotations[frames], self.contacts[frames], start)

    @property
    def times(self) -> np.ndarray:
        """(T,) seconds on the take's clock."""
        return self.start + np.arange(len(self)) / FPS

    @cached_property
    def joints(self) -> np.ndarray:
        """(T, 24, 3) joint positions."""
        return joint_positions(self.body.joints, self.root, self.rotations)

    def moved(self, yaw: float, shift: np.ndarray) -> "Motion":
        """Turned about the z axis, then shifted."""
        turn = about(Z, yaw)
        return replace(self, root=self.root @ turn.T + shift, rotations=turn @ self.rotations)

    def mirrored(self) -> "Motion":
        """Reflected in the plane y = 0, with left and right exchanged."""
        flip = np.diag([1.0, -1.0, 1.0])
        rotations = flip @ self.rotations[:, MIRROR] @ flip
        return replace(self, root=self.root @ flip, rotations=rotations, contacts=self.contacts[:, MIRROR])

    def save(self, path: Path) -> None:
        """Write `motion.npz`."""
        save_arrays(
            path,
            fps=float(FPS),
            times=self.times,
            joints=self.joints,
            rotations=to_quat(to_local(self.rotations)).astype(np.float32),
            contacts=self.contacts,
            shape=self.body.shape,
            rest_joints=self.body.joints,
            bounds=self.body.bounds,
            mass=self.body.mass,
        )

    @classmethod
    def load(cls, path: Path) -> "Motion":
        """Read `motion.npz`."""
        file = load_arrays(path, "times", "joints", "rotations", "contacts", "shape", "rest_joints", "bounds", "mass")
        body = Body(file["shape"], file["rest_joints"], file["bounds"], float(file["mass"]))
        rotations = to_world(from_quat(file["rotations"].astype(float)))
        return cls(body, file["joints"][:, 0], rotations, file["contacts"], float(file["times"][0]))
