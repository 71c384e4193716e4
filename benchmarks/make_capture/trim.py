"""Shrink a rendered capture to the size of an example: coarser depth, no motion sensors, one archive a recording.

python -m benchmarks.make_capture.trim CAPTURE OUT
"""

import argparse
import shutil
import zipfile
from pathlib import Path

import cv2
import numpy as np

STEP_MM, FAR_STEP_MM, FAR_MM = 8, 64, 4200
"""Depth is rounded to a step that is below the sensor's noise, and to a coarse one past its confident range."""


def coarse_depth(path: Path) -> bytes:
    """A depth map's PNG file, rounded."""
    depth = (cv2.imread(str(path), cv2.IMREAD_UNCHANGED) + STEP_MM // 2) // STEP_MM * STEP_MM
    depth = np.where(depth > FAR_MM, (depth + FAR_STEP_MM // 2) // FAR_STEP_MM * FAR_STEP_MM, depth)
    options = [cv2.IMWRITE_PNG_COMPRESSION, 9, cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_PAETH]
    return cv2.imencode(".png", depth, options)[1].tobytes()


def pack(recording: Path, archive: Path) -> None:
    """Write one recording."""
    archive.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(archive, "w") as packed:
        for path in sorted(recording.rglob("*.*")):
            if path.name != "imu.csv":
                content = coarse_depth(path) if path.parent.name == "depth" else path.read_bytes()
                packed.writestr(zipfile.ZipInfo(path.relative_to(recording).as_posix()), content)


def main() -> None:
    """Write the smaller capture."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("capture", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    for recording in [args.capture / "scan", *args.capture.glob("takes/*/*")]:
        pack(recording, args.out / recording.relative_to(args.capture).with_suffix(".zip"))
    leave_out = shutil.ignore_patterns("scene_seen.ply")
    shutil.copytree(args.capture / "truth", args.out / "truth", ignore=leave_out, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
