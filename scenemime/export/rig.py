"""A motion as animation tools expect it: Y up, with a T-pose that faces +Z."""

from dataclasses import dataclass

import numpy as np

from scenemime.body.skeleton import PARENTS, to_local
from scenemime.motion.motion import Motion
from scenemime.motion.smpl import TO_SMPL_AXES
from scenemime.rotations import Y_UP_TO_Z_UP

TO_Y_UP = Y_UP_TO_Z_UP.T


@dataclass(frozen=True, eq=False)
class Rig:
    """In metres. A point (x, y, z) of the workspace lies at (x, z, -y)."""

    offsets: np.ndarray
    """(24, 3) each joint from its parent in the T-pose; zero for the pelvis."""
    root: np.ndarray
    """(T, 3) pelvis positions."""
    rotations: np.ndarray
    """(T, 24, 3, 3) each against its parent."""

    @classmethod
    def of(cls, motion: Motion) -> "Rig":
        """The rig of a motion's own body."""
        offsets = motion.body.joints - motion.body.joints[[0, *PARENTS[1:]]]
        rotations = to_local(TO_Y_UP @ motion.rotations @ TO_SMPL_AXES.T)
        return cls(offsets @ TO_SMPL_AXES.T, motion.root @ TO_Y_UP.T, rotations)


def children(joint: int) -> list[int]:
    """The joints that hang on this one."""
    return [child for child, parent in enumerate(PARENTS) if parent == joint]
