"""Put a take's phones into the room and onto one clock."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.ndimage import uniform_filter1d

from scenemime.errors import InputError
from scenemime.mocap.cameras import Cameras
from scenemime.mocap.figure import Figure
from scenemime.mocap.fit import fit_clocks
from scenemime.mocap.hearing import offset_by_sound
from scenemime.mocap.people import Person, common_people
from scenemime.mocap.refinement import feature_error, in_room, refine
from scenemime.mocap.registration import register
from scenemime.mocap.room import Room
from scenemime.mocap.settings import CalibrationSettings
from scenemime.mocap.triangulation import Rays, common_times, triangulate
from scenemime.mocap.view import View, observe_recording
from scenemime.motion.motion import FPS
from scenemime.perception.detections import LIMBS, Detections
from scenemime.progress import Progress, portion
from scenemime.recordings import Recording
from scenemime.scene.anchors import Anchors

MIN_SYNC_CONFIDENCE = 0.05
CLOCK_WINDOW = 5 * FPS
"""The offsets get their last milliseconds from a body fit to this many frames, where the person moves most."""


def calibrate(
    phones: Mapping[str, tuple[Recording, Detections]],
    anchors: Anchors,
    room: Room,
    figure: Figure,
    settings: CalibrationSettings,
    progress: Progress,
) -> dict[str, Cameras]:
    """The cameras of each phone. The first one's clock is the take's."""
    names, recordings = list(phones), [recording for recording, _ in phones.values()]
    placed, views = [], []
    for k, (recording, found) in enumerate(phones.values()):
        step = portion(progress, 0.6 * k / len(names), 0.6 * (k + 1) / len(names))
        placed.append(register(recording, found, anchors, settings.keyframe_s, step))
        views.append(observe_recording(recording, found))
    progress(0.6, "synchronising the phones")
    given = {names.index(name): offset for name, offset in settings.offsets.items()}
    aims = [view.off_axis() for view in views]
    people = common_people(
        [in_room(*pair) for pair in zip(views, placed, strict=True)], aims, given, _heard(recordings)
    )
    person = _choose(people, recordings, settings)
    views = [view[rows] for view, rows in zip(views, person.rows, strict=True)]
    offsets = np.array([sync.offset for sync in person.syncs])
    progress(0.7, "refining the cameras")
    placed = refine(placed, views, list(offsets), room, settings.terms)
    if (free := np.array([sync.by_motion for sync in person.syncs])).any():
        offsets += free * _clock_errors(figure, [in_room(*each) for each in zip(views, placed, offsets, strict=True)])
    return {
        name: Cameras(
            frames=recordings[k].frames,
            cam_to_world=placed[k].cam_to_world,
            offset_s=float(offsets[k]),
            depth_scale=placed[k].depth_scale,
            sightings=person.rows[k],
            sync_confidence=person.syncs[k].confidence,
            located=placed[k].located,
            feature_error_px=feature_error(placed[k]) * float(recordings[k].intrinsics[0, 0, 0]),
        )
        for k, name in enumerate(names)
    }


def _heard(recordings: Sequence[Recording]) -> dict[int, float]:
    """By phone, the offsets that the sound gives."""
    if len(recordings) == 1 or not (first := recordings[0].sound()):
        return {}
    offsets = {k: offset_by_sound(first, recording.sound()) for k, recording in enumerate(recordings[1:], 1)}
    return {k: offset for k, offset in offsets.items() if offset is not None}


def _choose(people: Sequence[Person], recordings: Sequence[Recording], settings: CalibrationSettings) -> Person:
    files = " and ".join(str(recording.path) for recording in recordings)
    if not people and len(recordings) == 1:
        raise InputError(f"{files}: nobody stays in view; film the whole person from 2 to 4 m")
    if not people:
        advice = "check the given offset, and" if settings.offsets else "check"
        raise InputError(
            f"{files}: they do not show one person doing the same thing in the same place; "
            f"{advice} that they are of the same take"
        )
    if settings.person >= len(people):
        raise InputError(f"{files}: person {settings.person} was asked for, but all phones see only {len(people)}")
    person = people[settings.person]
    if min(sync.confidence for sync in person.syncs) < MIN_SYNC_CONFIDENCE:
        raise InputError(
            f"{files}: the motion is too still or too regular to synchronise the phones by; give the offset between "
            "them, or film again and take a few steps at the start"
        )
    return person


def _clock_errors(figure: Figure, views: Sequence[View]) -> np.ndarray:
    times = common_times(views)
    if len(times) < FPS:
        return np.zeros(len(views))
    points, confidence = triangulate([Rays.at(view, times) for view in views])
    moved = np.minimum(np.linalg.norm(points[4:] - points[:-4], axis=2), 0.3) * np.minimum(
        confidence[4:], confidence[:-4]
    )
    middle = uniform_filter1d(moved[:, LIMBS].sum(1), CLOCK_WINDOW, mode="constant").argmax()
    start = max(0, min(int(middle) - CLOCK_WINDOW // 2, len(times) - CLOCK_WINDOW))
    return fit_clocks(figure, views, times[start : start + CLOCK_WINDOW])
