"""Send a skill to a place in a workspace's room, and show it as the report shows a take."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from scenemime.errors import InputError
from scenemime.learn.rollouts import Rollout
from scenemime.motion.motion import FPS
from scenemime.progress import Progress, silent
from scenemime.report.document import write_page
from scenemime.report.humanoid import figure_of
from scenemime.report.performance import Curve, Marker, Performance, Skinned
from scenemime.skills.evaluation import actor_of, check_count, perform
from scenemime.skills.folder import Skill
from scenemime.skills.goals import Goal
from scenemime.skills.kinds import FOLLOW, Kind
from scenemime.skills.plane import xy, xyz
from scenemime.skills.rooms import Room, Trial, trial_in
from scenemime.skills.scoring import Score, distances, summarise
from scenemime.workspace import Workspace

SHOWN = 8
"""Episodes on one page; failures come first."""


def send(
    skill: Skill,
    workspace: Path,
    goal: Goal,
    page: Path | None = None,
    start: complex | None = None,
    heading: float | None = None,
    episodes: int = 1,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Simulate some episodes, each with the next seed, and write their page. What is not given of a start is drawn."""
    check_count(episodes)
    room, planner, refusals = Room.load(workspace), skill.planner, list[InputError]()

    def planned() -> Iterator[Trial]:
        for number in range(episodes):
            progress(number / episodes, f"{number} of {episodes} episodes")
            own = replace(goal, seed=goal.seed + number)
            try:
                stance = room.stance(planner, own, start, heading)
                yield trial_in(room, planner, stance, own, f"{skill.kind.name}-{own.seed}")
            except InputError as error:
                refusals.append(error)

    scores, shown = [], list[tuple[Trial, Rollout, Score]]()
    for outcome in perform(skill.kind, actor_of(skill), planned()):
        scores.append(outcome[2])
        shown = sorted([*shown, outcome], key=lambda each: each[2].success)[:SHOWN]
    if not scores:
        raise refusals[0]
    if page:
        performances = [_performance(skill.kind, goal, *each) for each in shown]
        write_page(page, f"{workspace.resolve().name}: {skill.kind.name}", performances, Workspace(workspace).scene)
    return {"skill": skill.kind.name, "to": xy(np.array(goal.points)).tolist(), **summarise(scores, episodes)}


def _performance(kind: Kind, goal: Goal, trial: Trial, rollout: Rollout, score: Score) -> Performance:
    apart = distances(kind, rollout.links, trial.targets[: len(rollout.links)])
    passed = [Marker(str(number), xyz(point)) for number, point in enumerate(goal.points[:-1], 1)]
    outcome = f"{'succeeds' if score.success else 'fails'}, and ends {100 * score.final_error:.1f} cm from its goal"
    return Performance(
        trial.take.name,
        [figure_of(rollout), Skinned("Plan", trial.take.motion)],
        [*passed, Marker("Goal", trial.targets[-1])],
        f"Simulated in one go, the humanoid {outcome}.",
        errors=[
            Curve(
                f"Humanoid from the {'path' if kind is FOLLOW else 'goal'}", np.arange(len(apart)) / FPS, 1000 * apart
            )
        ],
    )
