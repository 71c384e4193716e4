"""Let an agent act for one iteration, and keep what PPO needs."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import numpy as np
import torch
from torch import Tensor

from scenemime.learn.networks import Agent, mixed_precision
from scenemime.learn.ppo import Samples, advantages
from scenemime.learn.settings import PpoSettings
from scenemime.learn.shards import in_shards
from scenemime.learn.style import Style
from scenemime.learn.teachers import Teachers
from scenemime.tasks.episodes import Episodes, Transition

_VALUE_SCALE = 4.0
"""The return of a perfect, endless episode."""
_NORMALISER_SAMPLES = 400_000
"""Once it has seen this many, the scaling of inputs stays as it is."""


class _Lanes:
    """Sets of episodes that take turns at the networks. With several, each moves in a thread of its own."""

    def __init__(self, lanes: Sequence[Episodes]) -> None:
        self._lanes, self._threads = lanes, ThreadPoolExecutor(len(lanes))
        self._awaited = {lane: lane.task.observe for lane in lanes}
        self._transitions: dict[Episodes, list[Transition]] = {lane: [] for lane in lanes}

    def ready(self) -> Iterator[tuple[Episodes, np.ndarray]]:
        """Each lane with its observations, once it has them."""
        return ((lane, self._awaited[lane]()) for lane in self._lanes)

    def move(self, lane: Episodes, actions: np.ndarray) -> None:
        """Start a lane's next step."""
        step = partial(self._step, lane, actions)
        self._awaited[lane] = self._threads.submit(step).result if len(self._lanes) > 1 else step

    def table(self, field: str) -> Tensor:
        """(T, N) of the transitions so far, the lanes side by side."""
        return torch.from_numpy(np.hstack([[getattr(t, field) for t in lane] for lane in self._transitions.values()]))

    def close(self) -> None:
        """Wait for the threads, and let go of the lanes at once, whose simulators may be processes."""
        self._threads.shutdown()
        self._awaited.clear()

    def _step(self, lane: Episodes, actions: np.ndarray) -> np.ndarray:
        self._transitions[lane].append(lane.step(actions))
        return lane.task.observe()


@torch.no_grad()
def collect(
    agent: Agent,
    episodes: Episodes | Sequence[Episodes],
    settings: PpoSettings,
    noise: float,
    teachers: Teachers | None = None,
    style: Style | None = None,
) -> tuple[Samples, dict[str, float]]:
    """The samples of `settings.horizon` steps, with the mean reward and the share of steps that failed.

    Given several sets of episodes, the physics of one overlaps the networks' work on another.
    """
    device, steps, seen = agent.device, [], []
    with mixed_precision(device), closing(_Lanes(episodes if isinstance(episodes, Sequence) else [episodes])) as lanes:
        for step in range(settings.horizon):
            for lane, rows in lanes.ready():
                observations = torch.from_numpy(rows).to(device)
                if step % 4 == 0 and agent.normaliser.count < _NORMALISER_SAMPLES:
                    seen.append(observations[:, : agent.sizes.state])
                if style:
                    style.watch(observations, lane)
                parts = in_shards(partial(_decide, agent, teachers, observations, lane.clips), len(rows), device)
                means = torch.cat([part[2] for part in parts])
                actions = means + noise * torch.randn_like(means)
                lanes.move(lane, actions.cpu().numpy())
                steps.append((parts, actions))
        last = [_inputs(agent, torch.from_numpy(rows).to(device)) for _, rows in lanes.ready()]
        rewards, failed, ended = (lanes.table(name).to(device) for name in ("reward", "failed", "ended"))
    decided = [part for parts, _ in steps for part in parts]
    state, heights, means, *teacher = (torch.cat(column) for column in zip(*decided, strict=True))
    values = torch.cat([_values(agent, *inputs) for inputs in [(state, heights), *last]]).view(len(rewards) + 1, -1)
    stats = {"reward": rewards.mean().item(), "failure_rate": failed.float().mean().item()}
    if style:
        rewards = style.blend(rewards)
    gains = advantages(
        _VALUE_SCALE * (1 - settings.gamma) * rewards, values, failed, ended, settings.gamma, settings.lam
    )
    if seen:
        agent.normaliser.update(torch.cat(seen))
    actions, returns = torch.cat([actions for _, actions in steps]), (gains + values[:-1]).flatten()
    return Samples(state, heights, actions, means, gains.flatten(), returns, *teacher), stats


def _inputs(agent: Agent, observations: Tensor) -> tuple[Tensor, ...]:
    """In the precision that the networks run in, which halves what is kept."""
    kind = observations.device.type
    compact = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
    return tuple(part.to(compact) for part in agent.inputs(observations))


def _decide(
    agent: Agent, teachers: Teachers | None, observations: Tensor, clips: np.ndarray, part: slice
) -> tuple[Tensor, ...]:
    """For some rows: the state, the heights, the mean actions and, if there are teachers, theirs."""
    with mixed_precision(observations.device):
        inputs = _inputs(agent, observations[part])
        return *inputs, agent.actor(*inputs), *([teachers.act(observations[part], clips[part])] if teachers else [])


def _values(agent: Agent, state: Tensor, heights: Tensor) -> Tensor:
    def judge(part: slice) -> Tensor:
        with mixed_precision(state.device):
            return agent.critic(state[part], heights[part])

    return torch.cat(in_shards(judge, len(state), state.device))
