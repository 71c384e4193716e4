"""Adapt the lifter to the user's own people, phones and rooms, with LoRA on what two phones found."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator

from scenemime.errors import InputError
from scenemime.mocap.evidence import Evidence
from scenemime.mocap.lifter.lessons import WINDOW, Lessons
from scenemime.mocap.lifter.network import Lifter, load_lifter, save_adapter
from scenemime.mocap.score import mean_distance
from scenemime.perception.detections import LIMBS, OTHER_SIDE
from scenemime.progress import Progress, silent
from scenemime.workspace import Workspace

RANK, RATE = 8, 0.001
FILMED, VIRTUAL = 12, 4
"""Windows in a batch. The virtual ones show the same motions from other sides, so that those are not forgotten."""
MAX_WINDOWS = 2000
LEFT_OUT_EVERY = 4


@dataclass(frozen=True)
class Outcome:
    """How fine-tuning went. Errors are from one phone's lifted limbs to the two-phone result, on the left-out takes."""

    trained_on: list[str]
    left_out: list[str]
    before_mm: float
    after_mm: float
    adapter: str | None
    """The file, if it was kept."""


def finetune(workspaces: Sequence[Path], output: Path, steps: int, progress: Progress = silent) -> Outcome:
    """Train an adapter on three takes in four, and write it to `output` only if it does better on the others."""
    takes = _two_phone_takes(workspaces)
    left_out = list(takes)[::-LEFT_OUT_EVERY][::-1]
    trained_on, tests = [name for name in takes if name not in left_out], [takes[name] for name in left_out]
    network = load_lifter()
    before = _error(network, tests)
    factors = _adapt(network, [takes[name] for name in trained_on], steps, progress)
    after = _error(network, tests)
    if kept := after < before:
        save_adapter(output, factors)
    return Outcome(trained_on, left_out, before, after, str(output) if kept else None)


def _two_phone_takes(workspaces: Sequence[Path]) -> dict[str, Evidence]:
    takes: dict[str, Evidence] = {}
    for root in workspaces:
        if not (found := Workspace(root).takes()):
            raise InputError(f"{root}: no takes with a motion here; make some with `scenemime run`")
        for take in (take for take in found if take.keypoints.exists()):
            evidence = Evidence.load(take.keypoints)
            copy = any(np.array_equal(evidence.keypoints, other.keypoints) for other in takes.values())
            if len(evidence.keypoints_seen) > 1 and len(evidence.keypoints) >= WINDOW and not copy:
                takes[str(take.root)] = evidence
    if len(takes) < 2:
        raise InputError(
            f"fine-tuning needs two or more takes of 2 s or more that two phones filmed, so that one can be left out "
            f"to test on; there are {len(takes)}"
        )
    return takes


def _error(network: Lifter, takes: Sequence[Evidence]) -> float:
    pairs = [(network.lift(take.sights[k])[0], seen) for take in takes for k, seen in enumerate(take.keypoints_seen)]
    return round(mean_distance(*(np.concatenate(side)[:, LIMBS] for side in zip(*pairs, strict=True))), 1)


def _adapt(network: Lifter, takes: Sequence[Evidence], steps: int, progress: Progress) -> dict[str, torch.Tensor]:
    """Give `network` LoRA layers, train those, and return them."""
    progress(0.0, "loading peft")
    import peft

    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    filmed, virtual = _filmed(takes, rng), Lessons.virtual([take.keypoints for take in takes], 256, rng)
    config = peft.LoraConfig(r=RANK, lora_alpha=RANK, lora_dropout=0.1, target_modules="all-linear")
    model = peft.get_peft_model(network, config).train()
    optimiser = torch.optim.AdamW([values for values in model.parameters() if values.requires_grad], RATE)
    plan = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: 1 - step / steps)
    for step in range(steps):
        progress(step / steps, "fine-tuning")
        optimiser.zero_grad()
        batch = [part[rng.integers(len(part), size=count)] for part, count in ((filmed, FILMED), (virtual, VIRTUAL))]
        Lessons.joined(batch).loss(model).backward()
        optimiser.step()
        plan.step()
    model.eval()
    return peft.get_peft_model_state_dict(model)


def _filmed(takes: Sequence[Evidence], rng: Generator) -> Lessons:
    """Windows of each phone's view, and of its mirror image."""
    parts, flip = [], np.array([1, -1, 1], np.float32)
    for take in takes:
        views, frames = take.keypoints_seen.shape[:2]
        count = max(2, min(views * frames // 4, MAX_WINDOWS // len(takes) // 2))
        rows = (
            rng.integers(views, size=(count, 1)),
            rng.integers(frames - WINDOW + 1, size=(count, 1)) + np.arange(WINDOW),
        )
        sight, keypoints = take.sights[rows], take.keypoints_seen[rows]
        mirrored = replace(
            sight,
            origins=flip * sight.origins,
            centres=flip * sight.centres,
            rays=flip * sight.rays[:, :, OTHER_SIDE],
            confidence=sight.confidence[:, :, OTHER_SIDE],
            ranges=sight.ranges[:, :, OTHER_SIDE],
        )
        parts += [Lessons.of(sight, keypoints), Lessons.of(mirrored, flip * keypoints[:, :, OTHER_SIDE])]
    return Lessons.joined(parts)
