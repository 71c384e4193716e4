"""The two frozen experts, and which of them teaches each clip."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from scenemime.learn.networks import Agent
from scenemime.learn.settings import DistillationSettings
from scenemime.tasks.actions import ACTIONS


@dataclass(frozen=True, eq=False)
class Teachers:
    """The experts, with the routing that `critical` gives under `settings`."""

    imitation: Agent
    interaction: Agent
    critical: np.ndarray
    """Per clip, whether the imitation expert failed it in its scene."""
    settings: DistillationSettings

    @cached_property
    def shares(self) -> np.ndarray:
        """Per clip, the interaction expert's share of the taught action."""
        if self.settings.routing == "outcome":
            return self.critical.astype(np.float32)
        if self.settings.routing == "random":
            return np.random.default_rng(0).integers(2, size=len(self.critical)).astype(np.float32)
        share = {"imitation": 0.0, "interaction": 1.0, "average": 0.5}[self.settings.routing]
        return np.full(len(self.critical), share, np.float32)

    def act(self, observations: Tensor, clips: np.ndarray) -> Tensor:
        """The mean action that each humanoid's teacher would take in its state."""
        share = torch.from_numpy(self.shares[clips]).to(observations.device)
        actions = observations.new_zeros(len(clips), ACTIONS)
        for expert, weight in ((self.imitation, 1 - share), (self.interaction, share)):
            if len(rows := weight.nonzero()[:, 0]):
                actions[rows] += weight[rows, None] * expert(observations.index_select(0, rows))
        return actions
