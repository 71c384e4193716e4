"""ComplexMimic's sampling: practise the clips that are hard and still improving."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from scenemime.learn.settings import CurriculumSettings

_FEW = 32
"""With fewer takes than this, one rank's would cost more than another's, and the other would wait."""


class Share(NamedTuple):
    """One of several equally likely runs of clips. The runs shift as difficulty does, so ranks draw as one would."""

    order: np.ndarray
    part: int
    parts: int


def share_of(takes: np.ndarray, rank: int, ranks: int) -> Share | None:
    """Deal out the takes, given for each clip, so that a rank keeps to its own scenes and all have a like mix."""
    if ranks == 1 or takes.max() + 1 < _FEW:
        return None
    return Share(np.random.default_rng(0).permutation(takes.max() + 1)[takes].argsort(kind="stable"), rank, ranks)


class Curriculum:
    """Keeps each clip's difficulty and learnability, and draws clips by them."""

    def __init__(self, groups: np.ndarray, settings: CurriculumSettings, rng: np.random.Generator) -> None:
        self.settings, self._rng = settings, rng
        self._groups = np.unique(groups, return_inverse=True)[1]
        self.averages = np.zeros((3, len(groups)))
        """Rows: difficulty, learnability, and the last return, which is NaN before the first evaluation."""
        self.averages[2] = np.nan

    def update(self, failed: np.ndarray, returns: np.ndarray) -> None:
        """Take in one evaluation of every clip."""
        difficulty, learnability, previous = self.averages
        difficulty += self.settings.difficulty_rate * (failed - difficulty)
        learnability += self.settings.learnability_rate * (np.nan_to_num(returns - previous) - learnability)
        previous[:] = returns

    def probabilities(self) -> np.ndarray:
        """Of drawing each clip."""
        settings, (difficulty, learnability, _) = self.settings, self.averages
        sizes = np.bincount(self._groups)
        of_group = sizes / sizes.sum()
        if settings.between_groups is not None:
            of_group = softmax(settings.between_groups * np.bincount(self._groups, difficulty) / sizes)
        scores = difficulty - settings.stagnation_penalty * np.maximum(settings.stagnation_threshold - learnability, 0)
        chances = np.empty(len(scores))
        for group, chance in enumerate(of_group):
            members = self._groups == group
            chances[members] = chance * softmax(settings.within_group * scores[members])
        return (1 - settings.uniform_share) * chances + settings.uniform_share / len(chances)

    def draw(self, rng: np.random.Generator | None = None, share: Share | None = None) -> int:
        """One clip, of all or of one rank's share."""
        order, part, parts = share or Share(np.arange(len(self._groups)), 0, 1)
        ends = self.probabilities()[order].cumsum()
        chance = ends[-1] * (part + (rng or self._rng).random()) / parts
        return int(order[ends[:-1].searchsorted(chance, side="right")])
