"""The process in which training runs. It reports live metrics, and stores each checkpoint for the next try."""

import math
from contextlib import suppress
from functools import partial
from pathlib import Path

from scenemime_jobs.errors import UnavailableError
from scenemime_jobs.files import FileStore
from scenemime_jobs.helper import serve
from scenemime_workers.stage import run_order
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader

from scenemime.workspace import Workspace


class TrainingObserver:
    """Follows what the library's training loop writes into a policy's folder."""

    def __init__(self, workspace: Workspace, files: FileStore) -> None:
        self._policy, self._files = workspace.policy, files
        self._logs: dict[Path, LegacyEventFileLoader] = {}
        self._metrics: dict[str, float] = {}
        self._stored = 0

    def __call__(self) -> dict[str, float]:
        """The newest value of each TensorBoard curve, and the number of samples at which it was logged."""
        for log in sorted(self._policy.rglob("events.out.tfevents.*"), key=lambda path: path.name):
            if log not in self._logs:
                self._logs[log] = LegacyEventFileLoader(str(log))
            for event in self._logs[log].Load():
                for value in event.summary.value:
                    if math.isfinite(value.simple_value):
                        self._metrics |= {value.tag: value.simple_value, "samples": event.step}
        saved = max((path.stat().st_mtime_ns for path in self._policy.rglob("[!.]*.safetensors")), default=0)
        if saved != self._stored:
            self._stored = saved
            with suppress(UnavailableError):  # no reason to stop training: the next checkpoint may get through
                self._files.push(self._files.key(self._policy))
        return dict(self._metrics)


if __name__ == "__main__":
    serve("training", partial(run_order, observer=TrainingObserver))
