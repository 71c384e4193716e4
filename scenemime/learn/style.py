"""The adversarial style reward: a discriminator learns to tell a few frames of the humanoid from the reference's."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from scenemime.learn.networks import Normaliser, hidden_layers
from scenemime.learn.settings import StyleSettings
from scenemime.tasks.episodes import Episodes
from scenemime.tasks.observations import SELF, observe
from scenemime.tasks.reference import Reference

_BATCH = 1024


def style_reward(logits: Tensor) -> Tensor:
    """`-log(1 - D)`, capped at 1 like the tracking reward."""
    return softplus(logits).clamp(max=1.0)


class Style(nn.Module):
    """Watches the humanoids, rewards them, and then learns from what it saw."""

    def __init__(self, settings: StyleSettings, reference: Reference, device: torch.device) -> None:
        super().__init__()
        self.settings, self._reference = settings, reference
        self._takes = np.repeat(np.arange(len(reference.first) - 1), np.diff(reference.first))
        chunks = np.array_split(np.arange(len(self._takes)), len(self._takes) // 8192 + 1)
        self._real = torch.from_numpy(np.concatenate([self._own_states(frames) for frames in chunks])).to(device)
        self.normaliser = Normaliser(SELF).to(device)
        self.normaliser.update(self._real)
        sizes = [SELF * settings.frames, *settings.hidden]
        self.judge = nn.Sequential(hidden_layers(sizes), nn.Linear(sizes[-1], 1)).to(device)
        self.optimiser = torch.optim.AdamW(self.judge.parameters(), lr=1e-4, weight_decay=1e-4)
        self._watched: list[Tensor] = []
        self._window: Tensor | None = None

    def watch(self, observations: Tensor, episodes: Episodes) -> None:
        """Note one step. A humanoid that has just been placed takes the reference's past for its own."""
        real = self._real_windows(episodes.task.frames)
        past = real[:, :-1] if self._window is None else self._window[:, 1:]
        fresh = torch.from_numpy(episodes.fresh).to(real.device)[:, None, None]
        self._window = torch.cat([torch.where(fresh, real[:, :-1], past), observations[:, None, :SELF]], 1)
        self._watched.append(self.normaliser(self._window).flatten(1))

    def blend(self, rewards: Tensor) -> Tensor:
        """Mix style into the rewards (T, N) of the steps watched since the last `learn`."""
        style = style_reward(self.judge(torch.stack(self._watched)).squeeze(-1))
        return torch.lerp(rewards, style, self.settings.weight)

    def learn(self) -> dict[str, float]:
        """Train the discriminator on the watched steps, and forget them."""
        watched, self._watched = torch.cat(self._watched), []
        for rows in torch.randperm(len(watched))[: 4 * _BATCH].split(_BATCH):
            frames = torch.randint(len(self._real), (len(rows),)).numpy()
            real = self.normaliser(self._real_windows(frames)).flatten(1).requires_grad_()
            of_real, of_fake = self.judge(real), self.judge(watched[rows])
            (slope,) = torch.autograd.grad(of_real.sum(), real, create_graph=True)
            loss = (softplus(-of_real).mean() + softplus(of_fake).mean()) / 2
            self.optimiser.zero_grad()
            (loss + self.settings.gradient_penalty * slope.square().sum(1).mean()).backward()
            self.optimiser.step()
        return {"style_loss": loss.item(), "style_reward": style_reward(of_fake).mean().item()}

    def _own_states(self, frames: np.ndarray) -> np.ndarray:
        reference = self._reference
        state = reference.qpos[frames].astype(float), reference.qvel[frames].astype(float), reference.links[frames]
        return observe(reference, self._takes[frames], frames, *state)[:, :SELF].copy()

    def _real_windows(self, frames: np.ndarray) -> Tensor:
        first = self._reference.first[self._takes[frames]]
        return self._real[np.maximum(frames[:, None] + np.arange(1 - self.settings.frames, 1), first[:, None])]
