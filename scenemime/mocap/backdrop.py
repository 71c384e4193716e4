"""The scene's stages for a capture without a scan: one take's background stands in for it. Cheap to import."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from scenemime.errors import InputError
from scenemime.perception.detections import Detections
from scenemime.perception.stages import sharpened
from scenemime.progress import Progress
from scenemime.scene.stages import SceneSettings, build_anchors, reconstruct_scene
from scenemime.workspace import ScenePaths, TakePaths

if TYPE_CHECKING:
    from scenemime.recordings import Recording


def reconstruct_backdrop(
    phones: dict[str, Path],
    take: TakePaths,
    scene: ScenePaths,
    settings: SceneSettings,
    quality: bool,
    progress: Progress,
) -> None:
    """Write the mesh and cameras from a take's recordings. It needs their perception, unless nobody is in them."""
    from scenemime.perception.scenery import without_people

    phone = scanning_phone(take.name, phones)

    def prepare(recording: "Recording", indices: np.ndarray) -> "Recording":
        recording, found = sharpened(recording, indices) if quality else recording, take.perception(phone)
        return without_people(recording, Detections.load(found)) if found.exists() else recording

    reconstruct_scene(phones[phone], scene, settings, progress, prepare)


def anchor_backdrop(
    phones: dict[str, Path], take: TakePaths, scene: ScenePaths, settings: SceneSettings, progress: Progress
) -> None:
    """Write the anchors. People give none, since they are not where the mesh is."""
    build_anchors(phones[scanning_phone(take.name, phones)], scene, settings, progress)


def scanning_phone(take: str, phones: dict[str, Path]) -> str:
    """The first phone by name that recorded depth."""
    from scenemime.recordings import open_recording

    for name in sorted(phones):
        with open_recording(phones[name]) as recording:
            if recording.has_depth.any():
                return name
    raise InputError(
        f"take {take}: there is no scan, and the take holds no depth to build the room from; add a `scan`, or film "
        "with a phone that has LiDAR"
    )
