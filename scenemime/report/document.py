"""Writes performances as one HTML file that needs nothing else."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from scenemime.report.figures import METRICS, format_metric
from scenemime.report.packing import Packer
from scenemime.report.performance import PALETTE, Curve, Figure, Footage, Performance, Skinned
from scenemime.report.rigs import rig_of
from scenemime.report.room import Room, is_photographic, load_room
from scenemime.scene.mesh import Mesh
from scenemime.storage import write_text
from scenemime.workspace import ScenePaths

SCRIPTS = "dom unpack algebra gl shaders figure orbit footage stage chart timeline main"
"""The viewer's files, each after those that it uses."""
MAX_POINTS = 1000
"""Of a curve or a phone's path."""
MAX_ROWS = 500
"""Of the table of clips; failed clips come first."""
_MILLIMETRE = 0.001


@dataclass(frozen=True)
class Results:
    """How a policy does, and how it learned."""

    metrics: Mapping[str, Any]
    """As `evaluate` gives them."""
    phases: Mapping[str, Mapping[str, Any]]
    """As in the policy's settings."""


def write_page(
    path: Path,
    title: str,
    performances: Sequence[Performance],
    scene: ScenePaths | None = None,
    results: Results | None = None,
    unshown: Mapping[str, str] | None = None,
    fingerprint: str = "",
) -> None:
    """Write a page that plays `performances` in `scene`, or on a bare floor.

    `unshown` lists further takes with their verdicts, and `fingerprint` goes into the page's head.
    """
    packer, viewer = Packer(), files("scenemime.report") / "viewer"
    room = load_room(scene, visited(performances)) if scene else None
    data = {
        "room": _room(room, packer) if room else None,
        "performances": [_performance(performance, packer) for performance in performances],
        "learning": _learning(results.phases) if results else None,
        "palette": PALETTE,
    }
    clips = sorted(results.metrics["per_clip"].items(), key=lambda clip: clip[1]["completed"]) if results else []
    templates = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page = templates.from_string((viewer / "page.html").read_text("utf-8")).render(
        title=title,
        fingerprint=fingerprint,
        performances=performances,
        unshown=unshown,
        metrics=results and results.metrics,
        clips=clips[:MAX_ROWS],
        names=METRICS,
        show=format_metric,
        data=data,
        blobs=packer.blobs,
        style=(viewer / "style.css").read_text("utf-8"),
        script="\n".join((viewer / f"{name}.js").read_text("utf-8") for name in SCRIPTS.split()),
    )
    write_text(path, page)


def visited(performances: Sequence[Performance]) -> np.ndarray:
    """(n, 3) some of the places to which the figures' roots go."""
    figures = [figure for performance in performances for figure in performance.figures]
    roots = [figure.motion.root if isinstance(figure, Skinned) else figure.positions[:, 0] for figure in figures]
    return np.concatenate([np.empty((0, 3)), *(root[::10] for root in roots)])


def _room(room: Room, packer: Packer) -> dict[str, Any]:
    return {
        "mesh": _mesh(room.mesh, packer, _MILLIMETRE),
        "shapes": _mesh(room.shapes, packer, _MILLIMETRE) if len(room.shapes.faces) else None,
        "scan": _path(room.scan, packer) if len(room.scan) else None,
        "bounds": np.percentile(room.mesh.vertices, [0.5, 99.5], axis=0).tolist(),
        "photographic": is_photographic(room.mesh),
    }


def _mesh(mesh: Mesh, packer: Packer, step: float) -> dict[str, Any]:
    return {
        "vertices": packer.array(mesh.vertices, step),
        "faces": packer.array(mesh.faces),
        "colours": packer.array(mesh.colours / 255, 1 / 127),
    }


def _path(points: np.ndarray, packer: Packer) -> dict[str, Any]:
    return packer.array(points[:: len(points) // MAX_POINTS + 1], _MILLIMETRE)


def _performance(performance: Performance, packer: Packer) -> dict[str, Any]:
    return {
        "start": float(performance.start),
        "figures": [_figure(figure, packer) for figure in performance.figures],
        "markers": [vars(m) | {"position": np.asarray(m.position, float).tolist()} for m in performance.markers],
        "errors": [_curve(curve) for curve in performance.errors],
        "spans": [asdict(span) for span in performance.spans],
        "footage": [_footage(footage, packer) for footage in performance.footage],
        "paths": [{"label": label, "points": _path(points, packer)} for label, points in performance.paths.items()],
    }


def _figure(figure: Figure, packer: Packer) -> dict[str, Any]:
    rig = rig_of(figure)
    return _mesh(rig.mesh, packer, _MILLIMETRE / 10) | {
        "label": figure.label,
        "colour": figure.colour,
        "skinned": isinstance(figure, Skinned),
        "fps": rig.fps,
        "heading": rig.heading,
        "bones": packer.array(rig.bones),
        "weights": packer.array(rig.weights, 1 / 255),
        "pivots": packer.array(rig.pivots, _MILLIMETRE / 10),
        "positions": packer.array(rig.positions, _MILLIMETRE, order=2),
        "rotations": packer.array(rig.rotations, 1 / 2000, order=2),
    }


def _footage(footage: Footage, packer: Packer) -> dict[str, Any]:
    return {
        "label": footage.label,
        "video": packer.file(footage.mp4),
        "size": footage.size,
        "fps": footage.fps,
        "times": packer.array(footage.times, 1e-4),
        "projections": packer.array(footage.projections, 1e-4),
    }


def _curve(curve: Curve) -> dict[str, Any]:
    """A long curve keeps the highest point of each stretch, so that no peak is lost."""
    firsts = np.arange(0, len(curve.x), len(curve.x) // MAX_POINTS + 1)
    points = zip(curve.x[firsts].tolist(), np.fmax.reduceat(curve.y, firsts).tolist(), strict=True)
    rounded = [(round(x, 4), round(y, 2) if np.isfinite(y) else None) for x, y in points]
    return {"label": curve.label, "colour": curve.colour, "points": rounded}


def _learning(phases: Mapping[str, Mapping[str, Any]]) -> dict[str, list[dict[str, Any]]]:
    """Success in per cent and error at each evaluation, over the millions of samples of all phases."""
    charts: dict[str, list[dict[str, Any]]] = {"success": [], "mpjpe_global_mm": []}
    before = 0
    for number, (name, phase) in enumerate(phases.items()):
        samples = np.array([before + point["samples"] for point in phase["history"]]) / 1e6
        for metric, scale in zip(charts, (100.0, 1.0), strict=True):
            values = scale * np.array([point[metric] for point in phase["history"]])
            charts[metric].append(_curve(Curve(name, samples, values, PALETTE[number % len(PALETTE)])))
        before += phase["samples"]
    return charts
