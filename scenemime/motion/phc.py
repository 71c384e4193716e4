"""Read the data sets of ComplexMimic and PHC: a pickle of clips, a JSON of their scenes, and a folder per scene."""

import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scenemime.errors import InputError
from scenemime.motion.motion import FPS
from scenemime.motion.smpl import TO_SMPL_AXES, SmplMotion, checked_frames, checked_rate
from scenemime.rotations import from_quat, from_rotvec

logger = logging.getLogger(__name__)

BODY_ORDER = np.array([0, 1, 4, 7, 10, 2, 5, 8, 11, 3, 6, 9, 12, 15, 13, 16, 18, 20, 22, 14, 17, 19, 21, 23])
"""The joint of SMPL's behind each of the humanoid's bodies."""
SCENES_FOLDER = "scene_mesh"
"""How the name of the folder of scenes ends."""
MAX_CLIPS, MAX_FRAMES = 100_000, 20_000_000
MAX_MAPPING_BYTES = 64 << 20
MAX_NAME_BYTES = 240


@dataclass(frozen=True)
class Placing:
    """What the JSON says of a clip."""

    scene: Path
    """The folder of its scene's OBJ files."""
    kind: str | None
    """Its `density_level`."""


def read_clips(path: Path) -> dict[str, Callable[[], SmplMotion]]:
    """The clips of a pickle, by name. All are checked now; each is worked out when it is called."""
    from scenemime.motion.pickles import read_pickle

    content, clips, frames = read_pickle(path), dict[str, Callable[[], SmplMotion]](), 0
    if isinstance(content, dict) and "pose_quat_global" in content:
        content = {path.stem: content}
    if not isinstance(content, dict) or not content or not all(isinstance(clip, dict) for clip in content.values()):
        raise InputError("not a file of PHC or ComplexMimic, which holds a dict of clips by name")
    for name, clip in content.items():
        try:
            xyzw = checked_frames(clip.get("pose_quat_global"), "pose_quat_global", len(BODY_ORDER), 4)
            pelvis = checked_frames(clip.get("root_trans_offset"), "root_trans_offset", 3, frames=len(xyzw))
            fps = checked_rate(clip.get("fps", FPS), "fps", len(xyzw))
            if np.abs(np.linalg.norm(xyzw, axis=-1) - 1).max() > 0.1:
                raise InputError("pose_quat_global holds a quaternion whose length is not 1")
            clips[name] = partial(_motion, xyzw, pelvis, fps, _is_upright(xyzw, clip.get("pose_aa")))
        except InputError as error:
            raise InputError(f"clip {name[:200]!r}: {error}") from None
        if len(clips) > MAX_CLIPS or (frames := frames + len(xyzw)) > MAX_FRAMES:
            raise InputError(f"the file has more than the limit of {MAX_CLIPS} clips or {MAX_FRAMES} frames")
    return clips


def _matrices(xyzw: np.ndarray) -> np.ndarray:
    return from_quat(np.roll(xyzw, 1, axis=-1))


def _is_upright(xyzw: np.ndarray, poses: object) -> bool:
    """PHC's converter turns the rest pose to Z up only on request. `pose_aa` is SMPL's either way, and tells."""
    if not isinstance(poses, np.ndarray) or poses.size < 3:
        return True
    root = from_rotvec(checked_frames(poses.flat[:3][None], "pose_aa", 3))
    return not np.allclose(root, _matrices(xyzw[0, 0]), atol=0.01)


def _motion(xyzw: np.ndarray, pelvis: np.ndarray, fps: float, upright: bool) -> SmplMotion:
    world = _matrices(xyzw[:, BODY_ORDER.argsort()])
    return SmplMotion(pelvis, world if upright else world @ TO_SMPL_AXES, fps)


def find_placings(
    path: Path, names: list[str], mapping: Path | None = None, scenes: Path | None = None
) -> dict[str, Placing] | None:
    """The scenes of the clips that a pickle's JSON lists, or None for a pickle that comes without scenes.

    `x_motion_train.pkl` goes with `x_train.json` and `x_scene_mesh/`, unless `mapping` and `scenes` name others.
    """
    beside = (path.with_name(f"{stem}.json") for stem in (path.stem, path.stem.replace("_motion", "", 1)))
    mapping = mapping or next(filter(Path.is_file, beside), None)
    near = [scenes] if scenes else sorted(path.parent.glob(f"*{SCENES_FOLDER}"))
    if not mapping:
        if near:
            raise InputError(f"{path}: no JSON says which scene of {near[0]} each clip is in; name it with --mapping")
        return None
    near.sort(key=lambda folder: not path.name.startswith(folder.name.removesuffix(SCENES_FOLDER)))
    near += [] if scenes else [path.resolve().parent.parent / SCENES_FOLDER]
    entries, placings = _read_mapping(mapping), {}
    for name in filter(entries.__contains__, names):
        entry = entries[name] if isinstance(entries[name], dict) else {"scene_id": entries[name]}
        scene_id, kind = entry.get("scene_id"), entry.get("density_level")
        if not isinstance(scene_id, str | int) or not is_plain_name(str(scene_id)):
            raise InputError(f"{mapping}: the clip {name!r} has no scene_id that can be a folder's name")
        if not (folder := next(filter(Path.is_dir, (root / str(scene_id) for root in near)), None)):
            raise InputError(f"{mapping}: found no folder of the scene {scene_id}; say where they are with --scenes")
        placings[name] = Placing(folder.resolve(), kind if isinstance(kind, str) else None)
    if not placings:
        raise InputError(f"{mapping}: it lists none of the clips of {path}")
    if left_out := len(names) - len(placings):
        logger.warning("%s: %d of its clips are not in %s, and are skipped", path, left_out, mapping)
    return placings


def is_plain_name(name: str) -> bool:
    """Whether a name can be that of a folder which is not hidden."""
    return bool(re.fullmatch(r"(?!\.)[^/\\\x00-\x1f\ud800-\udfff]+", name)) and len(name.encode()) <= MAX_NAME_BYTES


def _read_mapping(path: Path) -> dict[str, Any]:
    if path.stat().st_size > MAX_MAPPING_BYTES:
        raise InputError(f"{path}: the file is larger than the limit of {MAX_MAPPING_BYTES >> 20} MiB")
    try:
        entries = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: the file is not JSON ({error})") from None
    if not isinstance(entries, dict):
        raise InputError(f"{path}: the file must hold an object that gives each clip's scene")
    return entries
