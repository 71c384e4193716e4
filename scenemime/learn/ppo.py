"""Proximal policy optimisation, with a pull towards a teacher's actions where there is one."""

from dataclasses import dataclass

import torch
from torch import Tensor

from scenemime.learn import ranks
from scenemime.learn.networks import Agent, mixed_precision
from scenemime.learn.settings import PpoSettings
from scenemime.learn.shards import set_gradients

RATES = (1e-5, 3e-3)
"""The range of the actor's learning rate."""
_FREE_ACTION = 3.0


@dataclass(frozen=True, eq=False)
class Samples:
    """One iteration's experience, a row a sample."""

    state: Tensor
    heights: Tensor
    actions: Tensor
    means: Tensor
    advantages: Tensor
    returns: Tensor
    teacher: Tensor | None = None
    """The teacher's mean actions in the same states."""


@dataclass(frozen=True)
class Objective:
    """What one update aims at."""

    noise: float
    """The standard deviation of the actions, the teacher's included."""
    kl: float
    ppo_weight: float = 1.0
    teacher_weight: float = 0.0
    rate: float | None = None
    """A fixed learning rate for the actor, in place of the one steered by `kl`."""


def advantages(rewards: Tensor, values: Tensor, failed: Tensor, ended: Tensor, gamma: float, lam: float) -> Tensor:
    """Generalised advantage estimates (T, N); `values` has T + 1 rows.

    A failure has no future. An episode that was merely cut short is taken to go on at its last state's value.
    """
    following = torch.where(ended, values[:-1] * ~failed, values[1:])
    estimates = rewards + gamma * following - values[:-1]
    for step in reversed(range(len(rewards) - 1)):
        estimates[step] += gamma * lam * ~ended[step] * estimates[step + 1]
    return estimates


def divergence(means: Tensor, others: Tensor, noise: float) -> Tensor:
    """The mean KL divergence between Gaussians that share one standard deviation."""
    return (means - others).square().sum(-1).mean() / (2 * noise**2)


def clipped_loss(ratio: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """PPO's surrogate, as a loss."""
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage).mean()


def steered_rate(rate: float, measured: float, wanted: float) -> float:
    """The next learning rate, given how far the last update moved the policy."""
    factor = min(max((wanted / max(measured, 1e-9)) ** 0.3, 0.5), 1.3)
    return min(max(rate * factor, RATES[0]), RATES[1])


class Ppo:
    """Updates one agent, from the samples of all ranks."""

    def __init__(self, agent: Agent, settings: PpoSettings) -> None:
        self.agent, self.settings = agent, settings
        self.rate = 1e-4
        groups = [{"params": agent.actor.parameters()}, {"params": agent.critic.parameters()}]
        self.optimiser = torch.optim.Adam(groups, lr=settings.critic_rate, betas=(0.9, 0.99), fused=True)

    def update(self, samples: Samples, objective: Objective) -> dict[str, float]:
        """Learn from one iteration's samples; return the last epoch's mean losses."""
        self.optimiser.param_groups[0]["lr"] = self.rate if objective.rate is None else objective.rate
        mean, variance = ranks.moments(samples.advantages)
        scaled = (samples.advantages - mean) / (variance.sqrt() + 1e-8)
        for _ in range(self.settings.epochs):
            order = torch.randperm(len(scaled), device=scaled.device)
            chunks = order.chunk(max(len(order) // self.settings.minibatch, 1))
            losses = torch.stack([self._step(samples, scaled, rows, objective) for rows in chunks]).mean(0)
        stats = dict(zip(("kl", "value_loss", "teacher_kl"), losses.tolist(), strict=True))
        if objective.rate is None:
            self.rate = steered_rate(self.rate, stats["kl"], objective.kl)
        return stats | {"rate": self.optimiser.param_groups[0]["lr"]}

    def _step(self, samples: Samples, scaled: Tensor, rows: Tensor, objective: Objective) -> Tensor:
        figures = set_gradients(
            lambda part: self._loss(samples, scaled, rows[part], objective), len(rows), self.agent.parameters()
        )
        for network in (self.agent.actor, self.agent.critic):
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        self.optimiser.step()
        return figures

    def _loss(self, samples: Samples, scaled: Tensor, rows: Tensor, objective: Objective) -> tuple[Tensor, Tensor]:
        state, heights, actions, old = (
            table.index_select(0, rows) for table in (samples.state, samples.heights, samples.actions, samples.means)
        )
        with mixed_precision(state.device):
            means, values = self.agent.actor(state, heights), self.agent.critic(state, heights)
        log_ratio = ((actions - old).square() - (actions - means).square()).sum(-1) / (2 * objective.noise**2)
        policy = clipped_loss(log_ratio.clamp(max=5).exp(), scaled[rows], self.settings.clip)
        value = (values.squeeze(1) - samples.returns[rows]).square().mean()
        bounds = (means.abs() - _FREE_ACTION).relu().square().sum(-1).mean()
        teacher = value.new_zeros(())
        if samples.teacher is not None:
            teacher = divergence(means, samples.teacher[rows], objective.noise)
        loss = objective.ppo_weight * policy + objective.teacher_weight * teacher + value + 0.1 * bounds
        return loss, torch.stack([divergence(means.detach(), old, objective.noise), value, teacher])
