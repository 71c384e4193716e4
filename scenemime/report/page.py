"""`report.html`: one file that opens offline."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2
import numpy as np

from scenemime.body.model import BodyModel, load_body_model
from scenemime.errors import InputError
from scenemime.motion.motion import FPS, Motion
from scenemime.progress import Progress, silent
from scenemime.report import pictures
from scenemime.report.figures import METRICS, format_metric
from scenemime.report.overlay import overlay_frames
from scenemime.rotations import from_quat
from scenemime.scene.mesh import Mesh
from scenemime.storage import load_json, write_text
from scenemime.workspace import TakePaths, Workspace

if TYPE_CHECKING:
    from scenemime.learn.rollouts import Rollout

PICTURED_TAKES = 24
"""Further takes are in the tables only."""
_POSES, _FRAMES = 6, 4


def write_report(
    workspace: Workspace,
    recordings: Mapping[str, Mapping[str, Path]],
    policy: Path | str | None = None,
    progress: Progress = silent,
) -> None:
    """Show the scene and the takes; over the videos where `recordings` has them, by take and phone; and a policy."""
    room, takes = Mesh.load(workspace.scene.mesh) if workspace.scene.mesh.exists() else None, workspace.takes()
    if not (room or takes):
        raise InputError(f"{workspace.root}: not a workspace; it has neither a scene nor takes")
    progress(0.0, "drawing the room")
    content: dict[str, Any] = {"title": workspace.root.resolve().name, "takes": []}
    content["room"] = [pictures.room_picture(room, azimuth) for azimuth in (0.7, 0.7 + np.pi)] if room else []
    rollouts: dict[str, Rollout] = {}
    if policy and takes:
        content["policy"], rollouts = _policy(policy, workspace)
    for done, take in enumerate(takes[:PICTURED_TAKES], 1):
        progress(done / (len(takes) + 1), f"drawing {take.name}")
        phones = recordings.get(take.name, {})
        content["takes"].append(_take(take, phones, room, load_body_model(progress), rollouts.get(take.name)))
    templates = jinja2.Environment(loader=jinja2.PackageLoader("scenemime.report", "."), autoescape=True)
    write_text(
        workspace.report, templates.get_template("report.html").render(content, names=METRICS, show=format_metric)
    )


def _policy(source: Path | str, workspace: Workspace) -> tuple[dict[str, Any], dict[str, "Rollout"]]:
    from scenemime.learn.metrics import measure, summarise
    from scenemime.learn.policy import Policy
    from scenemime.learn.rollouts import play
    from scenemime.tasks.takes import clips_of, load_takes
    from scenemime.tasks.tracking import Library

    policy, library = Policy.load(source), Library.of(load_takes([workspace.root]))
    metrics = summarise([measure(rollout, physical=True) for rollout in play(policy.agent.act, library, library.clips)])
    whole = play(policy.agent.act, library, clips_of(library.takes[:PICTURED_TAKES], None))
    return {"metrics": metrics, "curve": pictures.learning_curve(policy.training["phases"])}, {
        r.take.name: r for r in whole
    }


def _take(
    take: TakePaths, phones: Mapping[str, Path], room: Mesh | None, model: BodyModel, rollout: "Rollout | None"
) -> dict[str, Any]:
    motion = Motion.load(take.motion)
    frames = np.linspace(0, len(motion) - 1, _POSES).round().astype(int)
    shots = pictures.shots_of(motion.root[frames], motion.rotations[-1, 0], room)
    poses = [(motion.root[frame], motion.rotations[frame]) for frame in frames]
    content = {
        "name": take.name,
        "seconds": (len(motion) - 1) / FPS,
        "body": motion.body,
        "quality": load_json(take.quality) if take.quality.exists() else None,
        "videos": {
            phone: [pictures.jpeg(frame) for frame in overlay_frames(recording, take, phone, _FRAMES)]
            for phone, recording in phones.items()
        },
        "captured": pictures.body_pictures(model, motion.body, poses, pictures.CAPTURED, shots),
    }
    if rollout:
        from scenemime.sim.character import ORDER

        links = rollout.links[frames[frames < len(rollout.links)]][:, ORDER.argsort()].astype(float)
        poses = [(state[0, :3], from_quat(state[:, 3:7])) for state in links]
        content["simulated"] = pictures.body_pictures(model, motion.body, poses, pictures.SIMULATED, shots)
        content["failed_at"] = None if rollout.completed else (len(rollout.links) - 1) / FPS
    return content
