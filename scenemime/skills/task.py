"""The task that a skill is trained on: its plans, with a reward for the goal beside that for following them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from scenemime.skills.kinds import FOLLOW, Kind
from scenemime.skills.planner import HOLD
from scenemime.skills.rooms import Trial
from scenemime.skills.scoring import distances
from scenemime.tasks.tracking import Library, Outcome, Tracking

GOAL_SHARE = 0.3
"""Of the reward before style is mixed in. The rest is the tracker's own."""
_SCALE, _SCALE_ON_A_PATH = 0.08, 0.25
"""The distance at which the goal's reward has fallen to 1/e."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SkillLibrary(Library):
    """Plans, and their goals."""

    kind: Kind
    goals: np.ndarray
    """(F, 3) per frame of the reference."""

    @classmethod
    def of_trials(cls, kind: Kind, trials: Sequence[Trial]) -> "SkillLibrary":
        """Pack the trials' plans."""
        plain = Library.of([trial.take for trial in trials])
        packed = {field.name: getattr(plain, field.name) for field in fields(plain)}
        return cls(**packed, kind=kind, goals=np.concatenate([trial.targets for trial in trials]))

    @cached_property
    def allowance(self) -> np.ndarray:
        """(F,) how far from its goal a body may still be: as far as its plan on the way, and not at all at the end."""
        first = self.reference.first
        left = np.repeat(first[1:], np.diff(first)) - np.arange(first[-1])
        return distances(self.kind, self.reference.links, self.goals) * (left > HOLD) * (self.kind is not FOLLOW)

    def task(
        self, sizes: Sequence[int], substeps: int | None = None, rng: np.random.Generator | None = None
    ) -> "Pursuing":
        """Groups of these sizes."""
        return Pursuing(self, sizes, substeps)


class Pursuing(Tracking):
    """Humanoids on their way to their goals."""

    library: SkillLibrary

    def step(self, actions: np.ndarray) -> Outcome:
        """Advance one frame, and reward being near the goal too."""
        outcome, library = super().step(actions), self.library
        behind = distances(library.kind, self.links, library.goals[self.frames]) - library.allowance[self.frames]
        near = np.exp(-behind.clip(0) / (_SCALE_ON_A_PATH if library.kind is FOLLOW else _SCALE))
        reward = outcome.reward + GOAL_SHARE * (np.where(np.isfinite(outcome.distance), near, 0) - outcome.reward)
        return replace(outcome, reward=reward.astype(np.float32))
