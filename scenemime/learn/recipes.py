"""From workspaces to a policy: fine-tuning, learning from nothing, or ComplexMimic's experts and student."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch

from scenemime.errors import InputError
from scenemime.learn import ranks
from scenemime.learn.folder import check_fit, find_policy, robot_of
from scenemime.learn.launch import launch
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
from scenemime.sim.backends import backend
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
    """Train a policy on every take of the workspaces and write it to `output`, resuming what is there.

    Under torchrun this is one rank of the training, and only the first writes and reports.
    """
    settings = settings or TrainSettings()
    if settings.ranks == 1:
        with ranks.joined():
            return _train(workspaces, output, settings, progress if ranks.first() else silent)
    if torch.distributed.is_torchelastic_launched():
        raise InputError("torchrun has started the ranks already; leave out --ranks")
    progress(0.0, f"starting {settings.ranks} ranks")
    launch(workspaces, output, settings, progress)
    return Policy.load(output.absolute())


def _train(workspaces: Sequence[Path], output: Path, settings: TrainSettings, progress: Progress) -> Policy:
    progress(0.0, "loading the takes")
    simulator = backend(settings.sim, training_device().index or 0)
    robot, start = _starting_point(settings)
    library = library_of(load_takes(workspaces, robot), simulator)
    if start:
        check_fit(find_policy(settings.start), library)
    torch.set_num_threads(core_count())
    torch.manual_seed(settings.seed)
    with exclusive(output) if ranks.first() else nullcontext():
        course = Course(PolicyPaths(output), settings.minutes, settings.seed, progress, settings.checkpoint_seconds)
        if ranks.first():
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
        policy = Policy(
            agent, {"recipe": settings.recipe, "sim": settings.sim, "ranks": ranks.count(), "phases": course.phases}
        )
        if ranks.first():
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
    return np.array(
        ranks.shared_out(lambda clips: [not r.completed for r in play(imitation.act, library, clips)], library.clips)
    )


class Course:
    """Runs phases one after another in one policy's folder; time that one leaves over goes to the next."""

    def __init__(
        self,
        paths: PolicyPaths,
        minutes: float | None,
        seed: int,
        progress: Progress,
        checkpoint_seconds: float | None = None,
    ) -> None:
        self.paths, self._checkpoint_seconds = paths, checkpoint_seconds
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
        critical = route(imitation, library)
        if ranks.first():
            for name, expert in (("imitation", imitation), ("interaction", interaction)):
                policy = Policy(expert, {"recipe": "full", "phases": {name: self.phases[name]}})
                policy.save(self.paths.phase(name), library.character)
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
        agent, folder = agent.to(training_device()), self.paths.phase(name)
        phase = Phase(agent, library, settings, folder, teachers, self._seed, self._checkpoint_seconds)
        record = phase.run(seconds, lambda done, text: self._progress(start + done * share, f"{name}: {text}"), last)
        self._done += share
        if self._seconds is not None and seconds is not None:
            self._seconds -= min(record.seconds, seconds)
        self.phases[name] = record.summary(settings)
        return agent
