"""The lifter's network: dilated convolutions over time, written as linear layers so that LoRA fits each of them."""

import hashlib
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import nn

from scenemime.errors import InputError
from scenemime.mocap.lifter.sight import FEATURES, Sight
from scenemime.perception.detections import KEYPOINTS
from scenemime.storage import atomic

WEIGHTS = Path(__file__).with_name("lifter.safetensors")
WIDTH, DILATIONS = 256, (1, 3, 9, 2)
"""Each frame sees half a second either way."""
USUAL_SPREAD = 0.03


class _Block(nn.Module):
    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.dilation, self.norm = dilation, nn.LayerNorm(WIDTH)
        self.gather, self.mix = nn.Linear(3 * WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        now, step = self.norm(state), self.dilation
        padded = torch.cat([now[:, :1].expand(-1, step, -1), now, now[:, -1:].expand(-1, step, -1)], 1)
        around = torch.cat([padded[:, : -2 * step], now, padded[:, 2 * step :]], 2)
        return state + self.mix(nn.functional.silu(self.gather(around)))


class Lifter(nn.Module):
    """From `Sight.features` (B, T, FEATURES) to keypoints (B, T, 25, 3) in the sight's own axes, and their spread."""

    def __init__(self) -> None:
        super().__init__()
        self.read, self.blocks = nn.Linear(FEATURES, WIDTH), nn.Sequential(*map(_Block, DILATIONS))
        self.write = nn.Linear(WIDTH, 5 * len(KEYPOINTS))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The spread is the expected absolute error along each axis, in metres."""
        outputs = self.write(self.blocks(self.read(3 * features))).float().unflatten(2, (-1, 5))
        guess = nn.functional.pad(features[..., : 2 * len(KEYPOINTS)].unflatten(2, (-1, 2)), (1, 0))
        return guess + 0.1 * outputs[..., :3], USUAL_SPREAD * (0.5 * outputs[..., [3, 4, 4]]).clamp(-2.5, 3).exp()

    def lift(self, sight: Sight) -> tuple[np.ndarray, np.ndarray]:
        """One view's keypoints (T, 25, 3) in the room, and their spread (T, 25, 3) along `sight.axes`."""
        with torch.no_grad():
            points, spread = self(torch.from_numpy(sight.features())[None])
        return sight.to_room(points[0].numpy()), spread[0].numpy()


def load_lifter(adapter: Path | None = None) -> Lifter:
    """The shipped lifter, with an adapter of `scenemime finetune` merged in if one is given."""
    network = Lifter()
    network.load_state_dict(load_file(WEIGHTS))
    if adapter:
        _merge(network, adapter)
    return network.eval()


def save_adapter(path: Path, factors: dict[str, torch.Tensor]) -> None:
    """Write the state of a `peft` LoRA model whose scale is 1."""
    with atomic(path) as draft:
        save_file(factors, draft, {"lifter": _identity()})


def _merge(network: Lifter, adapter: Path) -> None:
    if not adapter.is_file():
        raise InputError(f"{adapter}: no such file; give the one that `scenemime finetune` wrote")
    try:
        with safe_open(adapter, "pt") as file, torch.no_grad():
            if (file.metadata() or {}).get("lifter") != _identity():
                raise InputError(f"{adapter}: not an adapter for this release's lifter; run `scenemime finetune` again")
            for name, layer in network.named_modules():
                if isinstance(layer, nn.Linear):
                    down, up = (file.get_tensor(f"base_model.model.{name}.lora_{part}.weight") for part in "AB")
                    layer.weight += up @ down
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{adapter}: the file is damaged, or not an adapter ({error})") from None
    if not all(values.isfinite().all() for values in network.parameters()):
        raise InputError(f"{adapter}: the file is damaged (it holds numbers that are not finite)")


def _identity() -> str:
    return hashlib.sha256(WEIGHTS.read_bytes()).hexdigest()
