"""The actor, the critic and the scaling of their inputs."""

import hashlib
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from scenemime.learn import ranks
from scenemime.learn.settings import NetworkSettings, TransformerSettings
from scenemime.learn.shards import in_shards
from scenemime.tasks.observations import SIZES
from scenemime.tasks.sizes import Sizes


def training_device() -> torch.device:
    """CUDA when there is one: under torchrun, this rank's GPU."""
    return torch.device("cuda", torch.cuda.current_device()) if torch.cuda.is_available() else torch.device("cpu")


def mixed_precision(device: torch.device) -> torch.autocast:
    """bfloat16 where the hardware has it, which halves the time of an update."""
    on_gpu = device.type == "cuda"
    native = (
        torch.cuda.is_bf16_supported(including_emulation=False) if on_gpu else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=native)


def hidden_layers(sizes: Sequence[int]) -> nn.Sequential:
    """Linear layers between consecutive sizes, each followed by SiLU."""
    return nn.Sequential(*(layer for pair in pairwise(sizes) for layer in (nn.Linear(*pair), nn.SiLU())))


class Normaliser(nn.Module):
    """Scales inputs by their running mean and variance, and clips them to 5 standard deviations."""

    mean: Tensor
    variance: Tensor
    count: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(size))
        self.register_buffer("variance", torch.ones(size))
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))

    def forward(self, values: Tensor) -> Tensor:
        """The scaled values, which may be only the first columns."""
        size = values.shape[-1]
        return ((values - self.mean[:size]) * torch.rsqrt(self.variance[:size] + 1e-4)).clamp(-5, 5)

    @torch.no_grad()
    def update(self, values: Tensor) -> None:
        """Take in more rows, and as many of each other rank."""
        rows, (mean, variance) = len(values) * ranks.count(), ranks.moments(values)
        self.count += rows
        share, shift = rows / self.count, mean - self.mean
        self.variance += share * (variance - self.variance + (1 - share) * shift**2)
        self.mean += share * shift


class Head(nn.Linear):
    """A last layer that starts near zero and always runs in float32: bfloat16 is too coarse for an output."""

    def reset_parameters(self) -> None:
        """Small weights, so that a new actor follows the reference."""
        nn.init.normal_(self.weight, std=0.01 / self.in_features**0.5)
        nn.init.zeros_(self.bias)

    def forward(self, hidden: Tensor) -> Tensor:
        """The outputs."""
        with torch.autocast(hidden.device.type, enabled=False):
            return super().forward(hidden.float())


class Mlp(nn.Module):
    """An MLP whose first layer takes the heights through a narrow code that starts with no effect."""

    def __init__(self, inputs: int, heights: int, sizes: Sequence[int], height_code: int, outputs: int) -> None:
        super().__init__()
        self.state = nn.Linear(inputs, sizes[0])
        self.heights = None
        if heights and height_code:
            spread = nn.Linear(height_code, sizes[0], bias=False)
            nn.init.zeros_(spread.weight)
            self.heights = nn.Sequential(hidden_layers([heights, height_code]), spread)
        self.rest = nn.Sequential(nn.SiLU(), hidden_layers(sizes), Head(sizes[-1], outputs))

    def forward(self, state: Tensor, heights: Tensor) -> Tensor:
        """(N, outputs)"""
        first = self.state(state[:, : self.state.in_features])
        return self.rest(first if self.heights is None else first + self.heights(heights))


class Transformer(nn.Module):
    """The student's actor."""

    def __init__(self, settings: TransformerSettings, sizes: Sizes) -> None:
        super().__init__()
        self._own = sizes.own
        self.embed = nn.ModuleList(nn.Linear(size, settings.width) for size in (sizes.own, sizes.target, sizes.heights))
        self.read_out = nn.Parameter(0.02 * torch.randn(settings.width))
        self.layers = nn.ModuleList(EncoderLayer(settings) for _ in range(settings.depth))
        self.head = Head(settings.width, sizes.actions)

    def forward(self, state: Tensor, heights: Tensor) -> Tensor:
        """(N, actions)"""
        parts = state[:, : self._own], state[:, self._own :], heights
        tokens = [embed(part) for embed, part in zip(self.embed, parts, strict=True)]
        hidden = torch.stack([self.read_out.to(tokens[0].dtype) + tokens[0] + tokens[1], *tokens])
        for index, layer in enumerate(self.layers, 1):
            hidden = layer(hidden, 1 if index == len(self.layers) else len(hidden))
        return self.head(hidden[0])


class EncoderLayer(nn.Module):
    """A pre-norm encoder layer on (tokens, N, width).

    Unlike torch's own it can work out only the first tokens, which is all that the last layer needs.
    """

    def __init__(self, settings: TransformerSettings) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))
        self.query, self.key, self.value, self.mix = (nn.Linear(width, width) for _ in range(4))
        self.feed_forward = nn.Sequential(
            hidden_layers([width, settings.feed_forward]), nn.Linear(settings.feed_forward, width)
        )

    def forward(self, tokens: Tensor, keep: int) -> Tensor:
        """The first `keep` tokens after this layer."""
        normed = self.norms[0](tokens)
        query, key, value = (
            part.unflatten(-1, (self.heads, -1))
            for part in (self.query(normed[:keep]), self.key(normed), self.value(normed))
        )
        attention = ((query[:, None] * key).sum(-1, keepdim=True) * key.shape[-1] ** -0.5).softmax(1)
        tokens = tokens[:keep] + self.mix((attention.to(value.dtype) * value).sum(1).flatten(-2))
        return tokens + self.feed_forward(self.norms[1](tokens))


class Agent(nn.Module):
    """An actor and its critic. Called on observations, it gives the mean actions."""

    def __init__(self, settings: NetworkSettings, sizes: Sizes = SIZES) -> None:
        super().__init__()
        self.settings, self.sizes = settings, sizes
        self.normaliser = Normaliser(sizes.state)
        self.actor: nn.Module = (
            Transformer(settings.actor, sizes)
            if isinstance(settings.actor, TransformerSettings)
            else Mlp(sizes.own + sizes.target, sizes.heights, settings.actor, settings.height_code, sizes.actions)
        )
        self.critic = Mlp(sizes.state, sizes.heights, settings.critic, settings.height_code, 1)

    @property
    def device(self) -> torch.device:
        """Where the weights are."""
        return self.normaliser.mean.device

    def digest(self) -> str:
        """Changes whenever a weight does."""
        return hashlib.sha256(
            b"".join(value.cpu().numpy().tobytes() for value in self.state_dict().values())
        ).hexdigest()

    def inputs(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        """The scaled state and the heights. These are in metres already; a variance learned on floors would not do."""
        return self.normaliser(observations[:, : self.sizes.state]), observations[:, self.sizes.state :]

    def forward(self, observations: Tensor) -> Tensor:
        """(N, actions)"""
        return self.actor(*self.inputs(observations))

    @torch.no_grad()
    def act(self, observations: np.ndarray) -> np.ndarray:
        """`forward` for NumPy arrays, in float32."""
        rows = torch.from_numpy(observations).to(self.device)
        return torch.cat(in_shards(lambda part: self(rows[part]), len(rows), self.device)).cpu().numpy()
