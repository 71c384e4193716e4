"""From workspaces to a policy: fine-tuning, learning from nothing, or ComplexMimic's experts and student."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scenemime.errors import InputError
from scenemime.learn.folder import check_fit, find_policy, robot_of
from scenemime.learn.networks import Agent, training_device
from scenemime.learn.options import TrainSettings
from scenemime.learn.phase import Phase
from scenemime.learn.policy import Policy
from scenemime.learn.rollouts import play
from scenemime.learn.settings import (
    FINETUNE,
    FINETUNE_MANY,
    MANY_CLIPS,
    PRESETS,
    ROBOT,
    SCRATCH,
    NetworkSettings,
    PhaseSettings,
    Preset,
)
from scenemime.learn.teachers import Teachers
from scenemime.progress import Progress, silent
from scenemime.sim.robot import Robot, load_robot
from scenemime.sim.threads import core_count
from scenemime.storage import exclusive, write_text
from scenemime.tasks.observations import SIZES
from scenemime.tasks.reference import leans_on_scene
from scenemime.tasks.robots import library_of
from scenemime.tasks.sizes import Sizes
from scenemime.tasks.takes import load_takes
from scenemime.tasks.tracking import Library
from scenemime.workspace import PolicyPaths


def train(
    workspaces: Sequence[Path], output: Path, settings: TrainSettings | None = None, progress: Progress = silent
) -> Policy:
    """Train a policy on every take of the workspaces and write it to `output`, resuming what is there."""
    settings = settings or TrainSettings()
    progress(0.0, "loading the takes")
    robot, start = _starting_point(settings)
    library = library_of(load_takes(workspaces, robot))
    if start:
        check_fit(find_policy(settings.start), library)
    torch.set_num_threads(core_count())
    with exclusive(output):
        course = Course(PolicyPaths(output), settings.minutes, settings.seed, progress)
        course.paths.routing.unlink(missing_ok=True)
        if start:
            phase = ROBOT if robot else FINETUNE if len(library.clips) < MANY_CLIPS else FINETUNE_MANY
            agent = course.learn("finetune", start, library, replace(phase, network=start.settings), last=True)
        elif settings.recipe != "full":
            phase = ROBOT if robot else SCRATCH
            agent = course.learn("scratch", course.new_agent(phase.network, library.sizes), library, phase, last=True)
        else:
            preset = PRESETS[settings.preset].with_style(settings.style)
            agent = course.distil(library, preset, course.experts(library, preset))
        policy = Policy(agent, {"recipe": settings.recipe, "phases": course.phases})
        policy.save(output, library.character)
    return policy


def _starting_point(settings: TrainSettings) -> tuple[Robot | None, Agent | None]:
    """The robot, if any, and the agent to fine-tune. The shipped tracker is the humanoid's, so a robot starts anew."""
    tuning = settings.recipe == "finetune"
    if settings.character is None:
        robot = robot_of(find_policy(settings.start)) if tuning else None
    else:
        robot = load_robot(settings.character, settings.localised)
    if robot and settings.recipe == "full":
        raise InputError("the full recipe is for the humanoid; a robot learns one network, so leave out --recipe")
    if not settings.localised and (robot is None or robot.localised):
        raise InputError("only a robot can do without a position estimate; add --character")
    anew = not tuning or (robot and settings.start == "pretrained")
    return robot, None if anew else Policy.load(settings.start).agent


def route(imitation: Agent, library: Library) -> np.ndarray:
    """Per clip, whether the imitation expert fails it in its scene, which makes it the interaction expert's."""
    return np.array([not rollout.completed for rollout in play(imitation.act, library, library.clips)])


class Course:
    """Runs phases one after another in one policy's folder; time that one leaves over goes to the next."""

    def __init__(self, paths: PolicyPaths, minutes: float | None, seed: int, progress: Progress) -> None:
        self.paths = paths
        self.phases: dict[str, dict[str, Any]] = {}
        self._seconds, self._seed, self._progress = None if minutes is None else 60 * minutes, seed, progress
        self._done = 0.0

    def new_agent(self, network: NetworkSettings, sizes: Sizes = SIZES) -> Agent:
        """An untrained agent, the same for the same seed."""
        torch.manual_seed(self._seed)
        return Agent(network, sizes)

    def experts(self, library: Library, preset: Preset) -> Teachers:
        """Train the imitation expert without scenes and the interaction expert in them, and route the clips."""
        takes = [take for take in library.takes if not leans_on_scene(take)] or library.takes
        bare = Library.of([take.on_bare_floor() for take in takes], library.simulator)
        imitation = self.learn("imitation", self.new_agent(preset.imitation.network), bare, preset.imitation)
        interaction = self.new_agent(preset.interaction.network)
        if preset.chain_experts:
            interaction.load_state_dict(imitation.state_dict(), strict=False)
        interaction = self.learn("interaction", interaction, library, preset.interaction)
        for name, expert in (("imitation", imitation), ("interaction", interaction)):
            policy = Policy(expert, {"recipe": "full", "phases": {name: self.phases[name]}})
            policy.save(self.paths.phase(name), library.character)
        critical = route(imitation, library)
        routing = {
            c.name: "interaction" if hard else "imitation" for c, hard in zip(library.clips, critical, strict=True)
        }
        write_text(self.paths.routing, json.dumps(routing, indent=1) + "\n")
        return Teachers(imitation, interaction, critical, preset.distillation)

    def distil(self, library: Library, preset: Preset, teachers: Teachers) -> Agent:
        """Train the student. It sees what the interaction expert sees, and starts with that one's critic."""
        student = self.new_agent(preset.student.network)
        student.normaliser.load_state_dict(teachers.interaction.normaliser.state_dict())
        student.critic.load_state_dict(teachers.interaction.critic.state_dict())
        return self.learn("student", student, library, preset.student, teachers, last=True)

    def learn(
        self,
        name: str,
        agent: Agent,
        library: Library,
        settings: PhaseSettings,
        teachers: Teachers | None = None,
        last: bool = False,
    ) -> Agent:
        """Run or resume one phase. Only the `last` one goes on when a finished policy is trained again."""
        start, share = self._done, 1 - self._done if last else settings.share
        seconds = None if self._seconds is None else self._seconds * share / (1 - start)
        phase = Phase(agent.to(training_device()), library, settings, self.paths.phase(name), teachers, self._seed)
        record = phase.run(seconds, lambda done, text: self._progress(start + done * share, f"{name}: {text}"), last)
        self._done += share
        if self._seconds is not None and seconds is not None:
            self._seconds -= min(record.seconds, seconds)
        figures = {"samples": record.samples, "seconds": record.seconds, "best": record.best, "history": record.history}
        self.phases[name] = figures | {"settings": asdict(settings)}
        return agent
