"""What tasks and training know of a simulator."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from scenemime.body.body import Body


@dataclass(frozen=True, eq=False)
class World:
    """A humanoid on a floor at z = 0, among fixed convex shapes."""

    body: Body
    hulls: tuple[np.ndarray, ...] = ()
    """The corners (n, 3) of each shape."""


class Simulator(Protocol):
    """Humanoids in groups; those of one group live in copies of one world.

    The state is in MuJoCo's layout: the root's position and wxyz rotation, then each driven joint's wxyz rotation;
    the root's velocity in the world and its spin in its own axes, then each joint's spin in the child's axes.
    Writing a row resets that humanoid.
    """

    qpos: np.ndarray
    """(N, NQ)"""
    qvel: np.ndarray
    """(N, NV)"""

    def assign(self, group: int, world: World) -> None:
        """Move a group into a world. Every group needs one before the first step."""

    def step(self, targets: np.ndarray) -> np.ndarray:
        """Drive the joints towards `targets` (N, NQ - 7) for one control step; return where physics broke down (N,)."""
