"""The report's pictures, as data URLs."""

import base64
import io
from typing import Any

import cv2
import numpy as np
from matplotlib.figure import Figure

from scenemime.body.body import Body
from scenemime.body.model import BodyModel
from scenemime.report.render import cut_away, eye_for, render
from scenemime.scene.mesh import Mesh

CAPTURED, SIMULATED = (235, 140, 50), (60, 125, 215)


def jpeg(rgb: np.ndarray) -> str:
    """A photograph-like picture."""
    encoded = cv2.imencode(".jpg", rgb[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    return "data:image/jpeg;base64," + base64.b64encode(encoded.tobytes()).decode()


def room_picture(room: Mesh, azimuth: float) -> str:
    """The whole room from above one corner."""
    low, high = np.percentile(room.vertices, [1, 99], axis=0)
    target, radius = (low + high) / 2 * [1, 1, 0.4], float(np.linalg.norm((high - low)[:2])) / 2
    eye = eye_for(target, 0.85 * radius, azimuth, np.radians(42))
    return jpeg(render([cut_away(room, eye, target, np.inf)], eye, target, (900, 640)))


def body_pictures(
    model: BodyModel, body: Body, poses: list[tuple[np.ndarray, np.ndarray]], rgb: tuple[int, ...], shots: list["Shot"]
) -> list[str]:
    """One picture per pose, given as pelvis position and world rotations."""
    pictures = []
    for (root, rotations), (eye, target, room) in zip(poses, shots, strict=False):
        vertices = model.skin(body.shape, root, rotations)
        person = Mesh(vertices, model.faces, np.broadcast_to(rgb, vertices.shape))
        pictures.append(jpeg(render([*room, person], eye, target, (300, 360))))
    return pictures


Shot = tuple[np.ndarray, np.ndarray, list[Mesh]]
"""The eye, what it looks at, and the part of the room that it sees."""


def shots_of(roots: np.ndarray, last_pelvis: np.ndarray, room: Mesh | None) -> list[Shot]:
    """Views of pelvis positions (n, 3), all from the side that shows the last pose three-quarters on."""
    azimuth, shots = np.arctan2(last_pelvis[1, 0], last_pelvis[0, 0]) + 0.9, []
    for root in roots:
        target = root * [1, 1, 0.5] + [0, 0, 0.4]
        eye = eye_for(target, 0.92, azimuth, np.radians(18))
        shots.append((eye, target, [cut_away(room, eye, target, 1.4)] if room else []))
    return shots


def learning_curve(phases: dict[str, dict[str, Any]]) -> str:
    """Success and error at each evaluation, over the samples of all phases."""
    figure = Figure((10, 3), layout="constrained")
    success, error = figure.subplots(1, 2)
    before = 0
    for name, phase in phases.items():
        samples = [(before + point["samples"]) / 1e6 for point in phase["history"]]
        success.plot(samples, [100 * point["success"] for point in phase["history"]], "o-", ms=3, label=name)
        error.plot(samples, [point["mpjpe_global_mm"] for point in phase["history"]], "o-", ms=3)
        before += phase["samples"]
    success.set(xlabel="million samples", ylabel="completed, %", ylim=(-3, 103))
    error.set(xlabel="million samples", ylabel="global MPJPE, mm", ylim=(0, 1.05 * error.get_ylim()[1]))
    success.legend(frameon=False)
    for axes in (success, error):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file := io.BytesIO(), format="png", dpi=110, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
