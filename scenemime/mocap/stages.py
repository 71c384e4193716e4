"""The stages of one take, from files to files. Cheap to import."""

import logging
import math
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from scenemime.errors import InputError
from scenemime.mocap.cameras import Cameras
from scenemime.mocap.settings import CalibrationSettings, FitSettings
from scenemime.perception.detections import Detections
from scenemime.progress import Progress, portion, silent
from scenemime.scene.stages import locate_phone
from scenemime.storage import save_json
from scenemime.workspace import ScenePaths, TakePaths

if TYPE_CHECKING:
    from scenemime.mocap.view import View

__all__ = ["CalibrationSettings", "FitSettings", "calibrate_take", "fit_take", "load_view"]

log = logging.getLogger(__name__)

MAX_PHONES = 8


def calibrate_take(
    recordings: dict[str, Path],
    scene: ScenePaths,
    take: TakePaths,
    settings: CalibrationSettings,
    progress: Progress = silent,
) -> None:
    """Write each phone's cameras in the room, and its offset from the first phone by name. Needs their perception."""
    from scenemime.body.model import load_body_model
    from scenemime.mocap.calibration import calibrate
    from scenemime.mocap.room import Room
    from scenemime.scene.anchors import Anchors
    from scenemime.scene.locating import open_located

    names = sorted(recordings)
    if not 2 <= len(names) <= MAX_PHONES:
        raise InputError(f"take {take.name}: it has {len(names)} recordings, and needs from 2 to {MAX_PHONES}")
    if wrong := sorted(set(settings.offsets) - set(names[1:])):
        raise InputError(f"take {take.name}: an offset is given for {wrong[0]}; it can be for {', '.join(names[1:])}")
    if not len(anchors := Anchors.load(scene.anchors)):
        raise InputError(f"{scene.anchors}: the scan has no colour features to place the phones by; scan with colour")
    for name in names:
        locate_phone(recordings[name], scene, take.located(name), portion(progress, 0, 0))
    with ExitStack() as stack:
        phones = {
            name: (
                stack.enter_context(open_located(recordings[name], take.located(name))),
                Detections.load(take.perception(name)),
            )
            for name in names
        }
        cameras = calibrate(phones, anchors, Room.load(scene.mesh), load_body_model(progress), settings, progress)
    for name, phone in cameras.items():
        phone.save(take.cameras(name))
    progress(1, ", ".join(f"{name} starts at {cameras[name].offset_s:+.3f} s" for name in names[1:]))


def fit_take(
    recordings: dict[str, Path], scene: ScenePaths, take: TakePaths, settings: FitSettings, progress: Progress = silent
) -> None:
    """Write the motion of a calibrated take, over the time in which two phones see the person, and its quality."""
    from scenemime.body.model import load_body_model
    from scenemime.mocap.fit import fit_body
    from scenemime.mocap.quality import check_coverage, judge
    from scenemime.mocap.room import Room
    from scenemime.mocap.triangulation import common_times

    progress(0, "reading depth")
    views = {name: load_view(recordings[name], take, name) for name in sorted(recordings)}
    times = common_times(list(views.values()))
    times = times[(times >= settings.start_s) & (times <= (settings.end_s or math.inf))]
    check_coverage(take.name, views, times)
    fit = fit_body(load_body_model(progress), list(views.values()), times, Room.load(scene.mesh), progress)
    quality = judge(take.name, views, {name: Cameras.load(take.cameras(name)) for name in views}, fit)
    for warning in quality["warnings"]:
        log.warning("take %s: %s", take.name, warning)
    save_json(take.quality, quality)
    fit.motion.save(take.motion)
    progress(1, f"{len(times)} frames, quality {quality['verdict']}")


def load_view(recording: Path, take: TakePaths, phone: str) -> "View":
    """What one calibrated phone saw of the person, in the workspace's frame and on the take's clock."""
    from scenemime.mocap.view import observe_recording
    from scenemime.scene.locating import open_located

    cameras = Cameras.load(take.cameras(phone))
    found = Detections.load(take.perception(phone))[cameras.sightings]
    with open_located(recording, take.located(phone)) as source:
        view = observe_recording(source, found)
    poses = cameras.cam_to_world[cameras.frames.searchsorted(found.frames)]
    return view.placed(poses, cameras.offset_s, cameras.depth_scale)
