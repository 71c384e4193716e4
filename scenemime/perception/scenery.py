"""Make a take's recording stand in for a scan, by taking the people out of its depth."""

import numpy as np

from scenemime.perception.detections import Detections
from scenemime.perception.masks import covered
from scenemime.recordings import Depth, Recording

MARGIN = 5
"""Mask cells, about 10 cm: masks miss hair and blurred hands."""
SAME_MOMENT_S, LOST_S = 0.04, 1.0
"""A frame takes the masks of frames this near. With none, but some within `LOST_S`, the person was only missed."""


def without_people(recording: Recording, found: Detections) -> Recording:
    """The recording with no depth on or beside anybody."""
    times = recording.times[np.searchsorted(recording.frames, found.frames)]

    def erase(index: int, depth: Depth) -> Depth:
        apart = np.abs(times - recording.times[index])
        keep = covered(found[np.flatnonzero(apart < SAME_MOMENT_S)], recording.size, recording.depth_size, MARGIN) < 32
        keep &= not SAME_MOMENT_S <= apart.min(initial=np.inf) < LOST_S
        return Depth(depth.metres * keep, depth.confidence * keep)

    return recording.with_depth(erase)
