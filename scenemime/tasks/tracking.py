"""Humanoids that follow references in a simulator. Training and evaluation both step them through this."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scenemime.sim.kinematics import LINKS, pose_links
from scenemime.sim.mujoco_sim import MujocoSimulator
from scenemime.sim.quaternions import compiled
from scenemime.sim.simulator import Simulator
from scenemime.sim.threads import by_rows
from scenemime.tasks.actions import joint_targets
from scenemime.tasks.observations import observe
from scenemime.tasks.reference import Reference, pack
from scenemime.tasks.rewards import score
from scenemime.tasks.takes import Clip, Take, clips_of


@dataclass(frozen=True, eq=False)
class Library:
    """Takes, packed once for all the tasks that use them."""

    takes: list[Take]
    clips: list[Clip]
    reference: Reference

    @classmethod
    def of(cls, takes: Sequence[Take]) -> "Library":
        """Pack takes and cut them into clips."""
        return cls(list(takes), clips_of(takes), pack(takes))

    @cached_property
    def digest(self) -> str:
        """Changes whenever a motion, a body or a scene does."""
        digest = hashlib.sha256()
        for take in self.takes:
            for array in (take.motion.root, take.motion.body.joints, *take.world.hulls):
                digest.update(np.round(array, 5).tobytes())
            digest.update(take.motion.rotations.astype(np.float16).tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Outcome:
    """Of one control step, per humanoid."""

    targets: np.ndarray
    reward: np.ndarray
    distance: np.ndarray
    """The mean distance of the joints from the reference; infinite where physics broke down."""


class Tracking:
    """Groups of humanoids, each group in the world of one take and each humanoid at its own frame."""

    def __init__(self, library: Library, sizes: Sequence[int], simulator: Simulator | None = None) -> None:
        self.library = library
        self.simulator = simulator or MujocoSimulator(sizes)
        self.members = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        self.takes = np.zeros(sum(sizes), np.int64)
        self.frames = np.zeros(sum(sizes), np.int64)
        """Positions in the packed reference."""
        self.links = np.zeros((sum(sizes), *LINKS), np.float32)

    def assign(self, group: int, take: int) -> None:
        """Move a group to a take. Its members then need a `place`."""
        self.simulator.assign(group, self.library.takes[take].world)
        self.takes[self.members[group]] = take

    def place(self, ids: np.ndarray, frames: np.ndarray) -> None:
        """Put humanoids into the reference's state at `frames` of their takes."""
        reference = self.library.reference
        self.frames[ids] = packed = reference.first[self.takes[ids]] + frames
        self.simulator.qpos[ids], self.simulator.qvel[ids] = reference.qpos[packed], reference.qvel[packed]
        self.links[ids] = reference.links[packed]

    def observe(self) -> np.ndarray:
        """(N, OBSERVATIONS)"""
        state = self.takes, self.frames, self.simulator.qpos, self.simulator.qvel, self.links
        return self._for_all(observe, *state)

    def step(self, actions: np.ndarray) -> Outcome:
        """Apply actions (N, ACTIONS) for one frame. A humanoid at the end of its take stays at that frame."""
        reference, simulator = self.library.reference, self.simulator
        targets = self._for_all(joint_targets, self.takes, self.frames, simulator.qpos, simulator.qvel, actions)
        broken = simulator.step(targets)
        self.frames = np.minimum(self.frames + 1, reference.first[self.takes + 1] - 1)

        def judge(rows: slice) -> tuple[np.ndarray, np.ndarray]:
            _pose(reference.frame, self.takes[rows], simulator.qpos[rows], simulator.qvel[rows], self.links[rows])
            return score(reference.links, self.frames[rows], self.links[rows])

        reward, distance = map(np.concatenate, zip(*by_rows(judge, len(actions)), strict=True))
        reward[broken], distance[broken] = 0.0, np.inf
        return Outcome(targets, reward, distance)

    def _for_all(self, kernel: Callable[..., np.ndarray], *tables: np.ndarray) -> np.ndarray:
        reference = self.library.reference
        return np.concatenate(by_rows(lambda rows: kernel(reference, *(t[rows] for t in tables)), len(self.takes)))


@compiled
def _pose(frames: np.ndarray, takes: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, links: np.ndarray) -> None:
    for i in range(len(qpos)):
        pose_links(frames[takes[i]], qpos[i], qvel[i], links[i])
