"""Play clips with a policy's mean action, as the paper's evaluation does."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path

import mujoco
import numpy as np

from scenemime.motion.motion import Motion
from scenemime.rotations import from_quat
from scenemime.sim.character import ORDER
from scenemime.sim.kinematics import COM
from scenemime.sim.mujoco_sim import compile_world
from scenemime.storage import atomic, save_arrays
from scenemime.tasks.takes import Clip, Take
from scenemime.tasks.tracking import Library

FAILURE_DISTANCE = 0.5
"""A clip fails when the mean joint distance from the reference passes this, in metres."""
_CLIPS_AT_ONCE, _FRAMES_AT_ONCE, _GROUP = 256, 60_000, 8
_NUDGE = 0.05
"""The standard deviation of a randomised run's starting velocity, in m/s."""

Act = Callable[[np.ndarray], np.ndarray]
"""From a row of observations per character to a row of actions."""


@dataclass(frozen=True, eq=False)
class Rollout:
    """T states of one clip. A failed rollout ends with the state that failed."""

    clip: Clip
    take: Take
    completed: bool
    qpos: np.ndarray
    qvel: np.ndarray
    targets: np.ndarray
    """(T - 1, nq - 7)"""
    links: np.ndarray
    """(T, bodies + 1, 13)"""
    reference: np.ndarray
    """(frames of the whole clip, bodies, 3) the bodies' positions."""
    reward: float
    """Summed over the steps."""
    substeps: int

    def motion(self) -> Motion:
        """What the humanoid did, as a motion of the take's body."""
        links, followed = (
            self.links[:, ORDER.argsort()].astype(float),
            self.take.motion[self.clip.start :][: len(self.links)],
        )
        return replace(followed, root=links[:, 0, :3], rotations=from_quat(links[..., 3:7]))

    def save(self, folder: Path) -> None:
        """Write what plain MuJoCo needs to replay it."""
        model = compile_world(self.take.world, self.substeps)
        with atomic(folder / "model.mjb") as draft:
            mujoco.mj_saveModel(model, str(draft))
        springs = np.c_[np.tile(model.qpos_spring[:7], (len(self.targets), 1)), self.targets]
        state = {"qpos": self.qpos, "qvel": self.qvel} | (
            {"ctrl": self.targets} if model.nu else {"qpos_spring": springs}
        )
        bodies = self.take.world.character.bodies
        save_arrays(folder / "rollout.npz", substeps=self.substeps, bodies=bodies, reference=self.reference, **state)


def play(
    act: Act,
    library: Library,
    clips: Sequence[Clip],
    substeps: int | None = None,
    rng: np.random.Generator | None = None,
) -> Iterator[Rollout]:
    """One rollout per clip, in order. With `rng` each starts with a nudge, and a robot is randomised as in training."""
    size = max(min(_CLIPS_AT_ONCE, _FRAMES_AT_ONCE // max(clip.stop - clip.start for clip in clips)), 1)
    for at in range(0, len(clips), size):
        yield from _play_together(act, library, clips[at : at + size], substeps or library.character.substeps, rng)


def _play_together(
    act: Act, library: Library, clips: Sequence[Clip], substeps: int, rng: np.random.Generator | None
) -> Iterator[Rollout]:
    group = 1 if rng and library.randomised else _GROUP
    groups = [list(members) for _, members in groupby(enumerate(clips), lambda pair: (pair[1].take, pair[0] // group))]
    sizes = [len(members) for members in groups]
    task = library.task(sizes, substeps, rng)
    for group, members in enumerate(groups):
        task.assign(group, members[0][1].take)
    starts, lengths = np.array([(clip.start, clip.stop - clip.start) for clip in clips]).T
    task.place(np.arange(len(clips)), starts)
    state = task.simulator
    if rng:
        state.qvel[:, :3] += rng.normal(0, _NUDGE, (len(clips), 3))
    states, targets = [(state.qpos.copy(), state.qvel.copy(), task.links.copy())], []
    reached, failed, rewards = np.ones(len(clips), int), np.zeros(len(clips), bool), np.zeros(len(clips))
    while (running := ~failed & (reached < lengths)).any():
        task.place(np.flatnonzero(~running), starts[~running])  # standing idle costs less than lying on the floor
        outcome = task.step(act(task.observe()))
        states.append((state.qpos.copy(), state.qvel.copy(), task.links.copy()))
        targets.append(outcome.targets)
        failed |= running & ~(outcome.distance <= FAILURE_DISTANCE)
        reached += running & np.isfinite(outcome.distance)
        rewards += running * outcome.reward
    tables = [np.stack(column, 1) for column in zip(*states, strict=True)]
    driven = np.stack(targets, 1)
    for i, clip in enumerate(clips):
        first = library.reference.first[clip.take]
        reference = library.reference.links[first + clip.start : first + clip.stop, :COM, :3]
        qpos, qvel, links = (table[i, : reached[i]] for table in tables)
        take, used = library.takes[clip.take], driven[i, : reached[i] - 1]
        yield Rollout(clip, take, not failed[i], qpos, qvel, used, links, reference, float(rewards[i]), substeps)
