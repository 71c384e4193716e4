"""What the lifter learns from, and the loss by which it does."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import nn

from scenemime.mocap.lifter.sight import Sight
from scenemime.mocap.lifter.virtual import film, windows

WINDOW = 48
"""Frames."""
SPREAD_WEIGHT = 0.005


@dataclass(frozen=True)
class Lessons:
    """Windows of features (B, T, FEATURES), with the right keypoints (B, T, 25, 3) in the sights' coordinates."""

    features: torch.Tensor
    answers: torch.Tensor

    @classmethod
    def of(cls, sight: Sight, keypoints: np.ndarray) -> "Lessons":
        """From a batch of sights, and their keypoints in the room."""
        return cls(torch.from_numpy(sight.features()), torch.from_numpy(sight.to_own(keypoints)).float())

    @classmethod
    def virtual(cls, motions: Sequence[np.ndarray], count: int, rng: Generator) -> "Lessons":
        """From keypoints (T, 25, 3) as virtual phones see them."""
        return cls.of(*film(windows(motions, count, WINDOW, rng), rng))

    @classmethod
    def joined(cls, parts: Sequence["Lessons"]) -> "Lessons":
        """All their windows."""
        return cls(torch.cat([part.features for part in parts]), torch.cat([part.answers for part in parts]))

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: np.ndarray) -> "Lessons":
        return Lessons(self.features[rows], self.answers[rows])

    def loss(self, network: nn.Module) -> torch.Tensor:
        """The mean distance of the keypoints and of their steps, and the likelihood of the errors by their spread."""
        points, spread = network(self.features)
        errors = points - self.answers
        distances = sum((values.square().sum(3) + 1e-6).sqrt().mean() for values in (errors, errors.diff(dim=1)))
        return distances + SPREAD_WEIGHT * (errors.detach().abs() / spread + spread.log()).mean()
