"""The tracking task for a robot, with the noise, delay, pushes and wrong models that a real one has."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar, cast

import numpy as np

from scenemime.sim.mujoco_sim import MujocoSimulator
from scenemime.sim.robot import Robot
from scenemime.sim.simulator import MakeSimulator, World
from scenemime.tasks import senses
from scenemime.tasks.actions import MAX_ACTION
from scenemime.tasks.feedforward import feedforward
from scenemime.tasks.sizes import Sizes
from scenemime.tasks.takes import Take
from scenemime.tasks.tracking import Library, Outcome, Tracking

FRICTION = (0.4, 1.2)
MAX_DELAY = 0.03
"""Seconds from a measurement to its targets."""
PUSH = np.array([0.3, 0.3, 0.1, 0.3, 0.3, 0.4])
"""The bounds of a push's change of the root's velocity and spin."""
PUSH_SECONDS = (1.0, 3.0)
JOINT_OFFSET = 0.01
"""The bound of an encoder's constant error."""
_WORLDS = 64
"""Randomised worlds per take in training. Each costs a compilation."""
_JERK = 0.1
"""About the share of the reward that is lost when every action changes by one in a step."""


class RobotLibrary(Library):
    """A robot's takes."""

    randomised: ClassVar[bool] = True

    @property
    def robot(self) -> Robot:
        """The character."""
        return cast(Robot, self.character)

    @cached_property
    def sizes(self) -> Sizes:
        """Of the observations and actions."""
        return Sizes(len(self.known), self.cues.shape[1], senses.HIDDEN, 0, len(self.acted))

    @cached_property
    def digest(self) -> str:
        """Changes with the robot too."""
        return hashlib.sha256(f"{super().digest}{self.robot.xml}{self.robot.description}".encode()).hexdigest()

    @cached_property
    def known(self) -> np.ndarray:
        """The measurements that the robot has."""
        return senses.known(self.robot)

    @cached_property
    def acted(self) -> np.ndarray:
        """The joints that have an action."""
        return np.flatnonzero([bool(self.robot.description.acted.fullmatch(name)) for name in self.robot.joints])

    @cached_property
    def scale(self) -> np.ndarray:
        """(joints,) radians per unit of action: what gives a quarter of the motor's torque."""
        return 0.25 * self.robot.drives[:, 2] / self.robot.drives[:, 0]

    @cached_property
    def expected(self) -> np.ndarray:
        """Per frame, what a robot exactly on the reference would measure."""
        reference, frames = self.reference, np.arange(len(self.reference.qpos))
        state = reference.qpos.astype(float), reference.qvel.astype(float), reference.links
        return senses.measure(reference.links, frames, self.robot.anchor, *state)[:, self.known]

    @cached_property
    def cues(self) -> np.ndarray:
        """Per frame, what the policy is told of the reference."""
        return senses.cues(self.robot, self.reference, self.acted)

    @cached_property
    def holding(self) -> np.ndarray:
        """Per frame, the targets for an action of zero. They lead by a frame, which a usual delay takes."""
        reference, parts = self.reference, []
        for take, (start, stop) in zip(self.takes, pairwise(reference.first), strict=True):
            targets = feedforward(self.robot, take.world.hulls, reference.qpos[start:stop], reference.qvel[start:stop])
            parts += [targets[1:], targets[-1:]]
        return np.concatenate(parts)

    def observe(
        self, takes: np.ndarray, frames: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, links: np.ndarray
    ) -> np.ndarray:
        """(N, sizes.observations) for robots that should now be at `frames` of the packed reference."""
        measured = senses.measure(self.reference.links, frames, self.robot.anchor, qpos, qvel, links)
        return np.hstack([measured[:, self.known] - self.expected[frames], self.cues[frames]])

    def targets(
        self, takes: np.ndarray, frames: np.ndarray, qpos: np.ndarray, qvel: np.ndarray, actions: np.ndarray
    ) -> np.ndarray:
        """(N, joints) their motors' targets."""
        targets = self.holding[frames]
        targets[:, self.acted] += self.scale[self.acted] * actions.clip(-MAX_ACTION, MAX_ACTION)
        return targets

    def task(
        self, sizes: Sequence[int], substeps: int | None = None, rng: np.random.Generator | None = None
    ) -> Tracking:
        """Groups of these sizes: with `rng` randomised, and otherwise exactly as the model has it."""
        return RobotTracking(self, sizes, substeps) if rng is None else DisturbedTracking(self, sizes, substeps, rng)

    @cached_property
    def worlds(self) -> dict[tuple[int, int], World]:
        """The randomised worlds made so far, by take and seed."""
        return {}


def library_of(takes: Sequence[Take], simulator: MakeSimulator = MujocoSimulator) -> Library:
    """The library of whichever character the takes are for."""
    return (RobotLibrary if isinstance(takes[0].world.character, Robot) else Library).of(takes, simulator)


class RobotTracking(Tracking):
    """Robots as their model has them."""

    library: RobotLibrary

    def observe(self) -> np.ndarray:
        """What the actor sees, then what only the critic does."""
        library = self.library
        state = self.takes, self.frames, self.simulator.qpos, self.simulator.qvel, self.links
        hidden = senses.hidden(library.reference, self.takes, self.frames, self.links, library.robot.feet)
        return np.hstack([library.observe(*state), hidden])


class DisturbedTracking(RobotTracking):
    """Robots as they may really be. Each episode has its own delay and encoder errors, and each group its own model."""

    def __init__(
        self, library: RobotLibrary, sizes: Sequence[int], substeps: int | None, rng: np.random.Generator
    ) -> None:
        super().__init__(library, sizes, substeps)
        count, robot, terms = sum(sizes), library.robot, senses.term_of(library.robot)[library.known]
        self._rng, self._seeds = rng, rng.integers(1 << 31, size=max(_WORLDS, len(sizes)))
        self._noise, self._angles = np.array([senses.TERMS[term] for term in terms], np.float32), terms == "joint_pos"
        self._sent = np.zeros((int(MAX_DELAY * robot.rate) + 2, count, len(robot.joints)))
        """The latest targets, newest first."""
        self._delays, self._calm, self._offsets = np.zeros(count), np.zeros(count), np.zeros(self._sent.shape[1:])
        self._actions, self._fresh = np.zeros((count, library.sizes.actions), np.float32), np.ones(count, bool)
        self._assigned = 0

    def place(self, ids: np.ndarray, frames: np.ndarray) -> None:
        """Start new episodes."""
        super().place(ids, frames)
        rate, rng = self.library.robot.rate, self._rng
        self._sent[:, ids], self._fresh[ids] = self.library.holding[self.frames[ids]], True
        self._delays[ids] = rng.uniform(0, MAX_DELAY * rate, len(ids))
        self._calm[ids] = rng.uniform(0, PUSH_SECONDS[1] * rate, len(ids))
        self._offsets[ids] = rng.uniform(-JOINT_OFFSET, JOINT_OFFSET, self._offsets[ids].shape)

    def observe(self) -> np.ndarray:
        """With noise on the measurements."""
        rows = super().observe()
        measured = rows[:, : len(self._noise)]
        measured += self._noise * (2 * self._rng.random(measured.shape, np.float32) - 1)
        measured[:, self._angles] += self._offsets
        return rows

    def step(self, actions: np.ndarray) -> Outcome:
        """Push those whose time has come, and make sudden changes of action cost."""
        self._calm -= 1
        pushed = np.flatnonzero(self._calm < 0)
        self._calm[pushed] = self._rng.uniform(*PUSH_SECONDS, len(pushed)) * self.library.robot.rate
        self.simulator.qvel[pushed, :6] += PUSH * self._rng.uniform(-1, 1, (len(pushed), 6))
        outcome = super().step(actions)
        change = np.square(actions - self._actions).mean(1) * ~self._fresh
        self._actions[:], self._fresh[:] = actions, False
        return replace(outcome, reward=outcome.reward * np.exp(-_JERK * change))

    def _world(self, take: int) -> World:
        self._assigned += 1
        seed, worlds = int(self._seeds[self._assigned % len(self._seeds)]), self.library.worlds
        if (take, seed) not in worlds:
            friction = float(np.random.default_rng([seed, 1]).uniform(*FRICTION))
            worlds[take, seed] = World(self.library.robot.varied(seed), super()._world(take).hulls, friction)
        return worlds[take, seed]

    def _targets(self, actions: np.ndarray) -> np.ndarray:
        """A delay of part of a step mixes the two targets that the step sees."""
        self._sent = np.roll(self._sent, 1, axis=0)
        self._sent[0] = self.library.targets(self.takes, self.frames, self.simulator.qpos, self.simulator.qvel, actions)
        shares = (1 - np.abs(np.arange(len(self._sent))[:, None] - self._delays)).clip(0)
        return np.einsum("sn,snj->nj", shares, self._sent) - self._offsets
