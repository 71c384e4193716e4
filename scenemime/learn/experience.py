"""Let an agent act for one iteration, and keep what PPO needs."""

import numpy as np
import torch

from scenemime.learn.networks import Agent, mixed_precision
from scenemime.learn.ppo import Samples, advantages
from scenemime.learn.settings import PpoSettings
from scenemime.learn.style import Style
from scenemime.learn.teachers import Teachers
from scenemime.tasks.episodes import Episodes

_VALUE_SCALE = 4.0
"""The return of a perfect, endless episode."""
_NORMALISER_SAMPLES = 400_000
"""Once it has seen this many, the scaling of inputs stays as it is."""


@torch.no_grad()
def collect(
    agent: Agent,
    episodes: Episodes,
    settings: PpoSettings,
    noise: float,
    teachers: Teachers | None = None,
    style: Style | None = None,
) -> tuple[Samples, dict[str, float]]:
    """The samples of `settings.horizon` steps, with the mean reward and the share of steps that failed."""
    device, steps, transitions, taught, seen = agent.device, [], [], [], []
    with mixed_precision(device):
        compact = torch.get_autocast_dtype(device.type) if torch.is_autocast_enabled(device.type) else torch.float32
        for step in range(settings.horizon + 1):
            observations = torch.from_numpy(episodes.task.observe()).to(device)
            state, heights = (part.to(compact) for part in agent.inputs(observations))
            if step == settings.horizon:
                break
            if step % 4 == 0:
                seen.append(observations[:, : agent.sizes.state])
            if teachers:
                taught.append(teachers.act(observations, episodes.clips))
            means = agent.actor(state, heights)
            actions = means + noise * torch.randn_like(means)
            steps.append((state, heights, actions, means))
            if style:
                style.watch(observations, episodes)
            transitions.append(episodes.step(actions.cpu().numpy()))
        values = torch.stack([agent.critic(*inputs[:2]).squeeze(1) for inputs in [*steps, (state, heights)]])
    rewards, failed, ended = (
        torch.from_numpy(np.stack([getattr(t, name) for t in transitions])).to(device)
        for name in ("reward", "failed", "ended")
    )
    stats = {"reward": rewards.mean().item(), "failure_rate": failed.float().mean().item()}
    if style:
        rewards = style.blend(rewards)
    gains = advantages(
        _VALUE_SCALE * (1 - settings.gamma) * rewards, values, failed, ended, settings.gamma, settings.lam
    )
    if agent.normaliser.count < _NORMALISER_SAMPLES:
        agent.normaliser.update(torch.cat(seen))
    state, heights, actions, means = (torch.cat(column) for column in zip(*steps, strict=True))
    teacher = torch.cat(taught) if teachers else None
    return Samples(state, heights, actions, means, gains.flatten(), (gains + values[:-1]).flatten(), teacher), stats
