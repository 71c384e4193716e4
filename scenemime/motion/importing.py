"""Turn a motion capture file into a take."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenemime.body.body import Body
from scenemime.body.model import load_body_model
from scenemime.body.skeleton import SIDES
from scenemime.errors import InputError
from scenemime.motion.bvh import read_bvh
from scenemime.motion.landmarks import Landmarks, Up, find_landmarks
from scenemime.motion.motion import Motion
from scenemime.motion.plant import plant
from scenemime.motion.retarget import copy_pose
from scenemime.progress import Progress, silent
from scenemime.rotations import Z, about
from scenemime.scene.heightmap import HeightMap
from scenemime.workspace import ScenePaths, TakePaths

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ImportSettings:
    """Where a file's motion goes. By default it stays where the file has it."""

    up: Up | None = None
    """The file's vertical axis; told from the motion if not given."""
    turn: float = 0.0
    """Radians about the z axis, applied before the shift."""
    shift: tuple[float, float] = (0.0, 0.0)
    """Metres along x and y."""

    def __post_init__(self) -> None:
        if not all(abs(value) < 1e4 for value in (self.turn, *self.shift)):
            raise InputError("the turn and the shift must be finite, and the shift under 10 km")


def read_landmarks(path: Path, settings: ImportSettings) -> Landmarks:
    """The landmarks of a BVH file, placed in the workspace."""
    try:
        bvh, missing = read_bvh(path)
        source = find_landmarks(bvh, settings.up)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if missing:
        logger.warning("%s: the last %d of its frames are missing or cut short, and are skipped", path, missing)
    return source.moved(about(Z, settings.turn), np.array([*settings.shift, 0]))


def retarget(source: Landmarks, body: Body, ground: HeightMap | None = None) -> Motion:
    """The source's motion on `body`. With legs as long as the source's, every step lands where it did."""
    ankles = np.stack([source.positions[f"{side}_ankle"] for side in SIDES], 1)
    return plant(copy_pose(source, body), ankles, ground)


def write_take(source: Landmarks, take: TakePaths, scene: ScenePaths, progress: Progress = silent) -> None:
    """Write the source's motion as a take, on a body of its own size, resting on the scene if there is one."""
    body = load_body_model(progress).body_with_legs(source.leg_length)
    retarget(source, body, HeightMap.load(scene.heightmap) if scene.heightmap.exists() else None).save(take.motion)
