"""From workspaces to a skill: find its stretches, plan episodes with them, and fine-tune the tracker on those."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from scenemime.errors import InputError
from scenemime.learn.folder import check_fit, find_policy
from scenemime.learn.networks import training_device
from scenemime.learn.phase import Phase
from scenemime.learn.policy import Policy
from scenemime.learn.settings import CurriculumSettings, PhaseSettings, PpoSettings, StyleSettings
from scenemime.learn.style import Style
from scenemime.progress import Progress, portion, silent
from scenemime.sim.character import Humanoid
from scenemime.sim.simulator import World
from scenemime.sim.threads import core_count
from scenemime.skills.evaluation import perform
from scenemime.skills.finding import find_repertoire
from scenemime.skills.folder import Skill
from scenemime.skills.kinds import LIE, PRONE, Kind
from scenemime.skills.options import SkillSettings
from scenemime.skills.planner import Planner
from scenemime.skills.repertoire import Repertoire
from scenemime.skills.rooms import Trial
from scenemime.skills.task import SkillLibrary
from scenemime.skills.trials import trials
from scenemime.storage import exclusive
from scenemime.tasks.episodes import Episodes
from scenemime.tasks.observations import SELF
from scenemime.tasks.reference import pack
from scenemime.tasks.takes import Take, load_takes
from scenemime.tasks.tracking import Library
from scenemime.workspace import PolicyPaths

SAMPLES = 3_000_000
NEAR = PhaseSettings(
    ppo=PpoSettings(gamma=0.98, kl=(0.012, 0.004), noise=(0.19, 0.15)),
    threshold=0.3,
    curriculum=CurriculumSettings(within_group=2.5),
    good_enough_mm=0.0,
)
"""For a skill that the tracker can nearly do."""
FAR = replace(NEAR, ppo=PpoSettings(gamma=0.98, kl=(0.05, 0.015), noise=(0.45, 0.22)), threshold=0.4)
"""For lying down, of which it has seen little."""
_TRIED, _MASTERED = 3, 0.75


class CapturedStyle(Style):
    """A judge of style whose real samples are the captured stretches, and not the plans that are followed."""

    def watch(self, observations: Tensor, episodes: Episodes) -> None:
        """Note one step. A humanoid that has just been placed has no past but its present."""
        present = observations[:, None, :SELF].expand(-1, self.settings.frames, -1)
        window = torch.cat([self._windows.get(episodes, present)[:, 1:], present[:, :1]], 1)
        fresh = torch.from_numpy(episodes.fresh).to(window.device)[:, None, None]
        self._windows[episodes] = torch.where(fresh, present, window)
        self._watched.append(self.normaliser(self._windows[episodes]).flatten(1))


def train_skill(
    kind: Kind,
    workspaces: Sequence[Path],
    output: Path,
    settings: SkillSettings | None = None,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write a skill to `output`, resuming what is there, and return how it was trained."""
    settings = settings or SkillSettings()
    find_policy(settings.start)
    progress(0.0, "loading the takes")
    repertoire = find_repertoire(kind, load_takes(workspaces), portion(progress, 0, 0.03))
    planner, planned = Planner(kind, repertoire), []
    check_fit(find_policy(settings.start), Library.of([planner.standing()]))
    with exclusive(output):
        for done, trial in enumerate(trials(planner, "train", settings.plans, settings.seed)):
            progress(0.03 + 0.12 * done / settings.plans, f"planning: {done} of {settings.plans} episodes")
            planned += [trial] if trial else []
        if not planned:
            raise InputError(f"the stretches that show {kind.name} fit none of the objects that it practises on")
        return practise(Skill(kind, PolicyPaths(output)), repertoire, planned, settings, portion(progress, 0.15, 1))


def practise(
    skill: Skill, repertoire: Repertoire, planned: list[Trial], settings: SkillSettings, progress: Progress = silent
) -> dict[str, Any]:
    """Fine-tune on planned episodes, and write the skill with the endings that it has mastered."""
    torch.set_num_threads(core_count())
    torch.manual_seed(settings.seed)
    agent, library = (
        Policy.load(settings.start).agent.to(training_device()),
        SkillLibrary.of_trials(skill.kind, planned),
    )
    course = replace(
        FAR if skill.kind in (LIE, PRONE) else NEAR,
        network=agent.settings,
        style=StyleSettings(settings.style),
        samples=settings.samples or (SAMPLES if settings.minutes is None else None),
    )
    world = World(Humanoid(repertoire.body))
    captured = pack([Take("", motion, world) for motion in repertoire.with_mirror_images().motions])
    judge = partial(CapturedStyle, course.style, captured, agent.device)
    phase = Phase(agent, library, course, skill.policy.phase("skill"), seed=settings.seed, style=judge)
    seconds = None if settings.minutes is None else 60 * settings.minutes
    record = phase.run(seconds, lambda done, text: progress(0.95 * done, f"practising: {text}"), again=True)
    progress(0.95, "trying every plan")
    outcomes = [(trial.ending, score.success) for trial, _, score in perform(skill.kind, agent.act, planned)]
    kept = [repertoire.endings[index] for index in mastered(outcomes, len(repertoire.endings))]
    training = {
        "recipe": "skill",
        "plans": len(planned),
        "success": float(np.mean([success for _, success in outcomes])),
        "walking_seconds": sum(map(len, repertoire.walks)) / library.character.rate,
        "endings": {"found": len(repertoire.endings), "kept": len(kept)},
        "phases": {"skill": record.summary(course)},
    }
    skill.write(replace(repertoire, endings=kept))
    Policy(agent, training).save(skill.policy.root, library.character)
    return training


def mastered(outcomes: list[tuple[int | None, bool]], count: int) -> list[int]:
    """Which of so many endings succeed nearly as often as the best. One that was hardly tried counts as average."""
    tries, wins = np.zeros((2, count))
    for ending, success in outcomes:
        if ending is not None:
            tries[ending] += 1
            wins[ending] += success
    rates = (wins + _TRIED * wins.sum() / max(tries.sum(), 1)) / (tries + _TRIED)
    return np.flatnonzero(rates >= _MASTERED * rates.max(initial=0)).tolist()
