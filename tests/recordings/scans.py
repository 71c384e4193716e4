"""A tiny rendered scan, and ways to compare what is read with it."""

import json
from functools import cache

import numpy as np

from benchmarks.scene_formats import WRITERS
from benchmarks.scene_room import render, room, walk
from scenemime.recordings import open_recording


@cache
def tiny_scan():
    return render(room(), walk(np.arange(6) / 24), 4, depth_size=(32, 24), colour_size=(64, 48))


def written(folder, name):
    WRITERS[name](folder, tiny_scan())
    return folder


def everything(path):
    """All that a recording gives, as arrays."""
    with open_recording(path) as recording:
        depth = [recording.depth(index) for index in range(len(recording))]
        colour = [rgb for _, rgb in recording.colour()]
        arrays = recording.frames, recording.times, recording.cam_to_world, recording.intrinsics, depth, colour
        return [np.array(array) for array in arrays]


def edit_json(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))
