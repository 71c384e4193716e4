"""Spectacular Rec: `data.jsonl`, `calibration.json`, `data.mov` and `frames2/`. It holds no poses."""

import logging

import numpy as np

from scenemime.recordings.cameras import pinhole
from scenemime.recordings.files import MALFORMED, Files
from scenemime.recordings.images import DepthMaps, Pictures
from scenemime.recordings.recording import Contents, Inertial
from scenemime.recordings.text import Fields, check_skipped, field_name, parse_json, read_json, read_lines
from scenemime.recordings.video import VIDEO_SUFFIXES, Video

log = logging.getLogger(__name__)

GRAVITY = 9.81
_LENS = ("focalLengthX", "focalLengthY", "principalPointX", "principalPointY")


def read(files: Files) -> Contents:
    """Read the recording. GPS lines are passed over."""
    with files.parsing("calibration.json"):
        camera = read_json(files, "calibration.json")["cameras"][0]
        lens, size = [float(camera[key]) for key in _LENS], (int(camera["imageWidth"]), int(camera["imageHeight"]))
        imu_to_camera = np.array(camera["imuToCamera"], float).reshape(4, 4)[:3, :3]
    frames, sensors = _read_log(files, lens)
    inertial = _inertial(sensors["accelerometer"], sensors["gyroscope"], imu_to_camera)
    in_g = inertial is not None and np.median(np.linalg.norm(inertial.acceleration, axis=1)) < GRAVITY / 3
    if inertial and in_g:
        log.warning("%s: its acceleration is in g, so Spectacular Rec did not write it; up is in doubt", files.label)
        inertial.acceleration[:] *= GRAVITY
    video = next((name for suffix in VIDEO_SUFFIXES if (name := f"data{suffix}") in files), None)
    return Contents(
        source=f"{files.entry('data.jsonl').label} with calibration.json",
        frames=np.nan_to_num(frames[:, 0], nan=-1).clip(-1, 2**40).astype(np.int64),
        times=frames[:, 1],
        cam_to_world=None,
        intrinsics=pinhole(*frames[:, 2:].T),
        size=size,
        colour=Video(files, video) if video else Pictures(files, {}),
        depth=DepthMaps(files, files.numbered(r"frames2/#\.png")),
        level=inertial is not None and not in_g,
        inertial=inertial,
    )


def _read_log(files: Files, lens: list[float]) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Frames (N, 6) as number, time, fx, fy, cx, cy; and each sensor's readings (M, 4) as time, x, y, z."""
    lines = read_lines(files, "data.jsonl")
    frames, whole = [], np.ones(len(lines), bool)
    sensors: dict[str, list[list[float]]] = {"accelerometer": [], "gyroscope": []}
    for number, line in enumerate(lines):
        try:
            record = parse_json(line)
            if "frames" in record:
                frames.append([float(record["number"]), float(record["time"]), *_lens(record["frames"][0], lens)])
            elif "sensor" in record and (kind := field_name(record["sensor"]["type"])) in sensors:
                x, y, z = map(float, record["sensor"]["values"])
                sensors[kind].append([float(record["time"]), x, y, z])
        except (KeyError, *MALFORMED):
            whole[number] = False
    check_skipped(files.entry("data.jsonl").label, whole, "lines are incomplete")
    return np.reshape(frames, (-1, 6)), {name: np.reshape(rows, (-1, 4)) for name, rows in sensors.items()}


def _lens(frame: Fields, default: list[float]) -> list[float]:
    own = frame.get("calibration") or frame.get("cameraParameters") or Fields()
    return [float(own.get(key, value)) for key, value in zip(_LENS, default, strict=True)]


def _inertial(accelerometer: np.ndarray, gyroscope: np.ndarray, imu_to_camera: np.ndarray) -> Inertial | None:
    """Both sensors at the gyroscope's times. The lines of the file are not in order of time."""
    accelerometer, gyroscope = (rows[(np.abs(rows) < 1e12).all(axis=1)] for rows in (accelerometer, gyroscope))
    accelerometer, gyroscope = (
        rows[np.unique(rows[:, 0], return_index=True)[1]] for rows in (accelerometer, gyroscope)
    )
    if min(len(accelerometer), len(gyroscope)) < 2 or not np.allclose(
        imu_to_camera @ imu_to_camera.T, np.eye(3), atol=0.01
    ):
        return None
    acceleration = np.column_stack([np.interp(gyroscope[:, 0], accelerometer[:, 0], a) for a in accelerometer.T[1:]])
    return Inertial(gyroscope[:, 0], acceleration @ imu_to_camera.T, gyroscope[:, 1:] @ imu_to_camera.T)
