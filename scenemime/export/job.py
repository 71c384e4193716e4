"""What a writer is given."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from scenemime.progress import Progress
from scenemime.workspace import Workspace

if TYPE_CHECKING:
    from scenemime.motion.motion import Motion

logger = logging.getLogger(__name__)

SmplBones = Literal["all", "limbs"]


@dataclass(frozen=True)
class Job:
    """One export."""

    workspace: Workspace
    output: Path
    progress: Progress
    policy: Path | str | None = None
    """The policy whose motion is wanted; None for the captured motion."""
    smpl_bones: SmplBones = "all"
    """Which of SMPL's bones are made to point as ours do."""

    def motions(self) -> Iterator[tuple[str, "Motion"]]:
        """Each take's motion, with the stem of its files. Reports the progress."""
        motions = self._captured() if self.policy is None else self._simulated(self.policy)
        for done, (name, motion) in enumerate(motions.items()):
            self.progress(done / len(motions), f"writing {name}")
            yield name, motion

    def write_each(self, suffix: str, write: Callable[[str, "Motion", Path], object]) -> list[Path]:
        """Write one file per take atomically, through `write(name, motion, path)`."""
        from scenemime.storage import atomic

        files = []
        for name, motion in self.motions():
            files.append(self.output / f"{name}{suffix}")
            with atomic(files[-1]) as draft:
                write(name, motion, draft)
        return files

    def _captured(self) -> dict[str, "Motion"]:
        from scenemime.motion.motion import Motion

        return {take.name: Motion.load(take.motion) for take in self.workspace.takes()}

    def _simulated(self, policy: Path | str) -> dict[str, "Motion"]:
        from scenemime.learn.evaluation import simulate
        from scenemime.motion.motion import FPS

        self.progress(0.0, "simulating")
        motions = {}
        for name, rollout in simulate(policy, self.workspace.root).items():
            motion = motions[f"{name}-simulated"] = rollout.motion()
            if not rollout.completed:
                reached, whole = ((len(frames) - 1) / FPS for frames in (motion, rollout.take.motion))
                logger.warning(
                    "%s: the humanoid fails after %.1f of %.1f s, and its motion ends there", name, reached, whole
                )
        return motions


def write_dataset(job: Job) -> list[Path]:
    """The format `dataset`, whose writer reads the workspace itself."""
    from scenemime.export.dataset import write_dataset

    return write_dataset(job.workspace, job.output, job.progress)
