"""What tasks and training know of a character and of a simulator."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

import mujoco
import numpy as np


class Character(Protocol):
    """The humanoid, whose joints are balls, or a robot, whose joints are hinges."""

    @property
    def rate(self) -> int:
        """Control steps per second."""

    @property
    def substeps(self) -> int:
        """Physics steps per control step, unless a caller asks for more."""

    @property
    def bodies(self) -> tuple[str, ...]:
        """The links, root first."""

    @property
    def joints(self) -> tuple[str, ...]:
        """The driven joints, in the order of `qpos`."""

    @property
    def drives(self) -> np.ndarray:
        """(joints, 3) stiffness, damping and torque limit."""

    @property
    def feet(self) -> np.ndarray:
        """The left and right foot, as positions in `bodies`."""

    @property
    def sole(self) -> np.ndarray:
        """(2, 3) the underside of a foot's two ends, in its link."""

    def spec(self) -> mujoco.MjSpec:
        """The character alone, with the physics settings it is trained under."""


@dataclass(frozen=True, eq=False)
class World:
    """A character on a floor at z = 0, among fixed convex shapes."""

    character: Character
    hulls: tuple[np.ndarray, ...] = ()
    """The corners (n, 3) of each shape."""
    friction: float = 1.0


class Simulator(Protocol):
    """Characters of one kind in groups; those of one group live in copies of one world.

    The state is in MuJoCo's layout: the root's position and wxyz rotation, then each ball joint's wxyz rotation or
    hinge's angle; the root's velocity in the world and its spin in its own axes, then each joint's spin in the child's
    axes. Writing a row resets that character.
    """

    qpos: np.ndarray
    """(N, nq)"""
    qvel: np.ndarray
    """(N, nv)"""
    stay: int
    """0 if a group moves to another world at no cost; otherwise the steps that make a move of all groups worth it."""

    def assign(self, group: int, world: World) -> None:
        """Move a group into a world. Every group needs one before the state is used."""

    def step(self, targets: np.ndarray) -> np.ndarray:
        """Drive the joints towards `targets` (N, nq - 7) for one control step; return where physics broke down (N,)."""


MakeSimulator = Callable[[Sequence[int], int], Simulator]
"""From the groups' sizes and the physics steps per control step."""
