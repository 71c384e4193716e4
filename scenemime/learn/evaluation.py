"""Evaluate a policy on workspaces, as the paper does."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scenemime.errors import InputError
from scenemime.learn.metrics import measure, summarise
from scenemime.learn.policy import Policy
from scenemime.learn.rollouts import Rollout, play
from scenemime.motion.motion import FPS
from scenemime.progress import Progress, silent
from scenemime.sim.character import SUBSTEPS
from scenemime.tasks.takes import clips_of, load_takes
from scenemime.tasks.tracking import Library

MAX_PHYSICS_HZ = 3840


def evaluate(
    policy: Path | str,
    workspaces: Sequence[Path],
    rollouts: Path | None = None,
    whole: bool = False,
    physics_hz: int = FPS * SUBSTEPS,
    progress: Progress = silent,
) -> dict[str, Any]:
    """The metrics of every clip, or with `whole` of every take from start to end.

    With `rollouts`, each is also written into a folder of its own there.
    """
    if physics_hz % FPS or not FPS * SUBSTEPS <= physics_hz <= MAX_PHYSICS_HZ:
        raise InputError(f"the physics rate must be a multiple of {FPS} Hz from {FPS * SUBSTEPS} to {MAX_PHYSICS_HZ}")
    agent, library = Policy.load(policy).agent, Library.of(load_takes(workspaces))
    clips, results = clips_of(library.takes, None) if whole else library.clips, []
    for rollout in play(agent.act, library, clips, physics_hz // FPS):
        results.append(measure(rollout, physical=True))
        if rollouts:
            rollout.save(rollouts / rollout.clip.name)
        progress(len(results) / len(clips), f"{len(results)} of {len(clips)} clips")
    return summarise(results)


def simulate(policy: Path | str, workspace: Path, most: int | None = None) -> dict[str, Rollout]:
    """How a policy does each take of a workspace, or the first `most`, from start to end."""
    library = Library.of(load_takes([workspace])[:most])
    rollouts = play(Policy.load(policy).agent.act, library, clips_of(library.takes, None))
    return {rollout.take.name: rollout for rollout in rollouts}
