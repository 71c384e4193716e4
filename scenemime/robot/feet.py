"""A robot's footsteps: in the person's footprints, but flatter, a little wider, and with longer on both feet."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import maximum_filter1d

from scenemime.motion.legs import ANKLES, BALLS
from scenemime.motion.motion import FPS, Motion
from scenemime.motion.signals import at_frames, smooth, stretches
from scenemime.rotations import Y, Z, about, blend, rotate

WIDER = 0.04
"""Each foot goes this far outwards. A robot's hips are wide and its ankles roll little, so it cannot walk on a line."""
_FLAT = 0.25
"""A sole is tilted this many radians less than the person's, and never sideways: on an edge it could not balance."""
_PIVOT = 0.35
"""A planted foot's turns of up to this many radians are left out."""
_LIFT = 0.025
"""A stiff foot needs more room to swing."""
_SWING_SECONDS, _LONGEST_STEP_SECONDS = 0.4, 1.2
"""A short body topples fast, so a swing is hurried towards the first. One longer than the second is no step."""


@dataclass(frozen=True, eq=False)
class Feet:
    """Two feet over T frames."""

    ends: np.ndarray
    """(T, foot, heel or toe, 3)"""
    leftward: np.ndarray
    """(T, foot, 3) each sole's axis across."""
    planted: np.ndarray
    """(T, foot)"""


def footsteps(motion: Motion, sole: np.ndarray, stride: float) -> Feet:
    """For a robot with this sole, whose planted foot can be up to `stride` from under its hips."""
    own, planted = motion.rotations[:, ANKLES], motion.contacts[:, ANKLES] | motion.contacts[:, BALLS]
    prints = motion.joints[:, ANKLES, None] + rotate(own[:, :, None], motion.body.sole)
    pitch = -np.arcsin(own[..., 2, 0].clip(-1, 1))
    yaw = _held(np.unwrap(np.arctan2(-own[..., 0, 1], own[..., 1, 1]), axis=0), planted)
    level = about(Z, yaw) @ about(Y, pitch - pitch.clip(-_FLAT, _FLAT))
    turns = blend(own, level, np.interp(own[..., 2, 2], [0.0, 0.4], [0, 1]))
    outward = WIDER * np.array([[Y], [-Y]])
    ends = prints.mean(2, keepdims=True) + rotate(turns[:, :, None], sole - sole.mean(0) + outward)
    aloft = smooth(1.0 - maximum_filter1d(1.0 * planted, 3, axis=0), 1.0) * ~planted
    ends[..., 2] += (prints[..., 2].min(2) + _LIFT * aloft - ends[..., 2].min(2))[..., None]
    feet = Feet(ends, turns @ Y, planted)
    for foot in (0, 1):
        frames = _hurried(feet.planted[:, foot], ends[:, foot].mean(1), motion.root, stride)
        for table in (feet.ends, feet.leftward):
            table[:, foot] = at_frames(table[:, foot], frames)
        feet.planted[:, foot] = at_frames(1.0 * feet.planted[:, foot], frames) == 1
    return feet


def _held(yaws: np.ndarray, planted: np.ndarray) -> np.ndarray:
    held, frames = yaws.copy(), np.arange(len(yaws))
    for yaw, down in zip(held.T, planted.T, strict=True):
        changes = np.zeros(len(yaw))
        for run in stretches(down):
            changes[run] = (np.median(yaw[run]) - yaw[run]).clip(-_PIVOT, _PIVOT)
        if down.any():
            yaw += np.interp(frames, frames[down], changes[down])
    return held


def _hurried(planted: np.ndarray, places: np.ndarray, hips: np.ndarray, stride: float) -> np.ndarray:
    """The person's frame that the foot shows in each frame."""
    frames = np.arange(len(planted), dtype=float)
    for run in stretches(~planted):
        spare = int((run.stop - run.start - _SWING_SECONDS * FPS) / 2)
        if spare > 0 and run.start and run.stop < len(planted) and run.stop - run.start < _LONGEST_STEP_SECONDS * FPS:
            off, on, steps = run.start - 1, run.stop, np.arange(1, spare + 1)
            later = (np.linalg.norm((hips[off + steps] - places[off])[:, :2], axis=1) < stride).cumprod().sum()
            sooner = (np.linalg.norm((hips[on - steps] - places[on])[:, :2], axis=1) < stride).cumprod().sum()
            frames[run] = np.interp(frames[run], [off + later, on - sooner], [off, on])
    return frames
