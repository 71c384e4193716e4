"""Follows the TensorBoard logs in a policy's folder."""

import math
from pathlib import Path
from typing import Any

import numpy as np
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

DRAWN = "eval/success", "eval/mpjpe_global_mm", "train/reward"
MAX_POINTS = 100


class TrainingLog:
    """What has been read so far."""

    def __init__(self, policy: Path) -> None:
        self.metrics: dict[str, float] = {}
        """The newest value of each figure, and the number of samples at which it was logged."""
        self._policy = policy
        self._logs: dict[Path, LegacyEventFileLoader] = {}
        self._points: dict[tuple[str, str], list[tuple[int, float]]] = {}

    def read(self) -> None:
        """Take in what has been written since the last call."""
        for log in sorted(self._policy.rglob("events.out.tfevents.*"), key=lambda path: path.name):
            if log not in self._logs:
                self._logs[log] = LegacyEventFileLoader(str(log))
            for event in self._logs[log].Load():
                for value in event.summary.value:
                    if math.isfinite(value.simple_value):
                        self._note(log.parent.name, value.tag, event.step, value.simple_value)

    def curves(self) -> list[dict[str, Any]]:
        """The curves that are drawn, each thinned out evenly between its two ends."""
        return [
            {"phase": phase, "name": name, "points": [points[index] for index in _spread(len(points))]}
            for (phase, name), points in self._points.items()
        ]

    def _note(self, phase: str, name: str, samples: int, value: float) -> None:
        self.metrics |= {name: value, "samples": samples}
        if name in DRAWN:
            points = self._points.setdefault((phase, name), [])
            while points and points[-1][0] >= samples:  # training has gone back to a checkpoint
                points.pop()
            points.append((samples, float(f"{value:.4g}")))


def _spread(count: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, MAX_POINTS)).round().astype(int)
