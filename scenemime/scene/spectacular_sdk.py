"""Poses for a Spectacular Rec scan from its maker's SDK, which is the optional extra `scenemime[spectacular]`.

The SDK is closed, and free for non-commercial use only. It runs in a process of its own, on a copy of the recording.
"""

import importlib.util
import logging
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from scenemime.recordings import Recording

log = logging.getLogger(__name__)

_NEEDED = r"(data\.(?:jsonl|mov|mp4|mkv)|calibration\.json|frames2/[0-9]{8}\.png)"
_RESULT = "keyframes.npy"


def track(recording: Recording) -> tuple[np.ndarray, np.ndarray] | None:
    """The indices (K,) and Z-up poses (K, 4, 4) of the SDK's keyframes; None if it does not apply or finds none."""
    if recording.format != "spectacular" or not recording.has_colour.any():
        return None
    if importlib.util.find_spec("spectacularAI") is None:
        return None
    with tempfile.TemporaryDirectory(prefix="scenemime-") as name:
        folder = Path(name)
        (folder / "frames2").mkdir()
        for needed in recording.files.matching(_NEEDED):
            with (
                recording.files.parsing(needed),
                recording.files.entry(needed).open() as source,
                (folder / needed).open("wb") as copy,
            ):
                shutil.copyfileobj(source, copy)
        try:
            command = [sys.executable, "-m", __name__, name]
            subprocess.run(command, capture_output=True, check=True, timeout=120 + 30 * recording.times[-1])
            rows = np.load(folder / _RESULT, allow_pickle=False)
        except (subprocess.SubprocessError, OSError):
            log.warning("%s: the Spectacular AI SDK failed (it needs ffmpeg); tracking without it", recording.path)
            return None
    nearest = np.abs(rows[:, :1] - recording.start - recording.times).argmin(axis=1)
    indices, first = np.unique(nearest, return_index=True)
    if len(indices) < 3:
        log.warning("%s: the Spectacular AI SDK lost track; tracking without it", recording.path)
        return None
    return indices, rows[first, 1:].reshape(-1, 4, 4)


def _replay(folder: Path) -> None:
    """Write the time and pose of each keyframe in the SDK's final, loop-closed map."""
    import spectacularAI
    from spectacularAI.cli.process.process import auto_config

    def on_map(output: Any) -> None:
        if output.finalMap:
            poses = [frame.frameSet.primaryFrame.cameraPose.pose for frame in output.map.keyFrames.values()]
            np.save(folder / _RESULT, np.reshape([[pose.time, *pose.asMatrix().ravel()] for pose in poses], (-1, 17)))

    settings = auto_config("ios-tof")
    replay = spectacularAI.Replay(
        str(folder), mapperCallback=on_map, configuration=settings, ignoreFolderConfiguration=True
    )
    replay.setPlaybackSpeed(-1)
    replay.runReplay()


if __name__ == "__main__":
    _replay(Path(sys.argv[1]))
