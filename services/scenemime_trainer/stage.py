"""The process in which training runs. It reports live metrics, and stores each checkpoint for the next try."""

from contextlib import suppress
from functools import partial
from typing import Any

from scenemime_jobs.errors import UnavailableError
from scenemime_jobs.files import FileStore
from scenemime_jobs.helper import serve
from scenemime_workers.stage import run_order

from scenemime.workspace import Workspace
from scenemime_trainer.curves import TrainingLog


class TrainingObserver:
    """Follows what the library's training loop writes into a policy's folder."""

    def __init__(self, workspace: Workspace, files: FileStore) -> None:
        self._policy, self._files = workspace.policy, files
        self._log, self._stored = TrainingLog(workspace.policy), 0

    def __call__(self) -> dict[str, Any]:
        """Store a new checkpoint, and return the metrics and curves as they are now."""
        self._log.read()
        saved = max((path.stat().st_mtime_ns for path in self._policy.rglob("[!.]*.safetensors")), default=0)
        if saved != self._stored:
            self._stored = saved
            with suppress(UnavailableError):  # no reason to stop training: the next checkpoint may get through
                self._files.push(self._files.key(self._policy))
        return {"metrics": dict(self._log.metrics), "curves": self._log.curves()}


if __name__ == "__main__":
    serve("training", partial(run_order, observer=TrainingObserver))
