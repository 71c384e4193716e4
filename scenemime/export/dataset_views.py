"""One phone's part of a data set: its pictures, depth, masks and cameras, all turned upright."""

from pathlib import Path

import cv2
import numpy as np

from scenemime.errors import InputError
from scenemime.mocap.cameras import Cameras
from scenemime.motion.motion import FPS
from scenemime.perception.detections import COCO, Detections
from scenemime.perception.masks import covered
from scenemime.perception.stages import quarter_turns
from scenemime.progress import Progress
from scenemime.recordings import Recording
from scenemime.recordings.cameras import resize_intrinsics
from scenemime.recordings.refined import depth_png, with_refined
from scenemime.rotations import Z, about
from scenemime.scene.features import working_size
from scenemime.scene.locating import open_located
from scenemime.storage import save_arrays
from scenemime.workspace import TakePaths

KINDS = {"images": "jpg", "masks": "png", "depths": "png", "depths_refined": "png"}
JPEG = (cv2.IMWRITE_JPEG_QUALITY, 95)
REACH = 1.01 / FPS
"""A sighting that is further than this from a frame's time, in seconds, is not that frame's."""


def frame_file(take_folder: Path, number: int, kind: str, frame: int) -> Path:
    """Where one frame's file of one of `KINDS` lies, for the phone of this number."""
    return take_folder / f"v{number}" / kind / f"v{number}_{frame:04d}.{KINDS[kind]}"


def write_view(
    recording: Path, take: TakePaths, phone: str, times: np.ndarray, folder: Path, number: int, progress: Progress
) -> dict[str, np.ndarray]:
    """Write the phone's frames that are nearest to `times`, and return its entries of `optim_params.npz`."""
    cameras = Cameras.load(take.cameras(phone))
    found = Detections.load(take.perception(phone))[cameras.sightings]
    with open_located(recording, take.located(phone)) as source:
        if not np.array_equal(source.frames, cameras.frames):
            raise InputError(f"{recording}: it is not the recording from which take {take.name} was made; run again")
        clock, sighted = source.times + cameras.offset_s, np.searchsorted(source.frames, found.frames)
        rows, filmed = _nearest(clock[sighted], times), np.flatnonzero(source.has_colour)
        seen = np.abs(clock[sighted[rows]] - times) < REACH
        indices = np.where(seen, sighted[rows], filmed[_nearest(clock[filmed], times)])
        size, turns = working_size(source.size), quarter_turns(cameras.cam_to_world[indices, 2, :3].mean(0))
        people = [found[rows[k : k + 1] if seen[k] else rows[:0]] for k in range(len(times))]
        depths = {"depths": source} if source.has_depth.any() else {}
        if take.depth(phone).exists():
            depths["depths_refined"] = with_refined(source, take.depth(phone))
        boxes = _write_frames(source, depths, indices, people, turns, folder, number, progress)
        lenses = resize_intrinsics(source.intrinsics[indices], source.size, size)
        pixels = found[rows].scaled(size[0] / source.size[0]).keypoints[:, :COCO]
    upright, roll = _upright(size, turns), about(Z, turns * np.pi / 2)
    lenses, poses = upright @ lenses @ roll, cameras.cam_to_world[indices]
    camera = {"K": np.median(lenses, axis=0), "R": poses[:, :3, :3] @ roll, "T": poses[:, :3, 3]}
    more = {"K_frames": lenses, "timestamps": clock[indices], "frame_ids": cameras.frames[indices], "seen": seen}
    save_arrays(folder / f"v{number}" / "cameras.npz", **camera, **more, depth_scale=cameras.depth_scale)
    return {
        **{f"{name}{number}": values for name, values in camera.items()},
        f"bbox_xyxy{number}": boxes,
        f"keypoints2d_v{number}": (pixels @ upright[:2, :2].T + upright[:2, 2]).astype(np.float32),
        f"keypoints2d_v{number}_conf": (found.confidence[rows, :COCO] * seen[:, None])[..., None],
    }


def _write_frames(
    source: Recording,
    depths: dict[str, Recording],
    indices: np.ndarray,
    people: list[Detections],
    turns: int,
    folder: Path,
    number: int,
    progress: Progress,
) -> np.ndarray:
    """Returns each mask's box (T, 4)."""
    for kind, suffix in KINDS.items():
        for earlier in frame_file(folder, number, kind, 0).parent.glob(f"v{number}_[0-9]*.{suffix}"):
            earlier.unlink()
    size, boxes = working_size(source.size), np.full((len(indices), 4), np.nan, np.float32)
    for index, rgb in source.colour(indices, size):
        files = {kind: depth_png(np.rot90(depth.depth(index).metres, turns)) for kind, depth in depths.items()}
        files["images"] = cv2.imencode(".jpg", np.rot90(rgb, turns)[..., ::-1], JPEG)[1].tobytes()
        for frame in np.flatnonzero(indices == index).tolist():
            progress(frame / len(indices), f"writing {folder.name}/v{number}")
            mask = (
                np.ascontiguousarray(np.rot90(covered(people[frame], source.size, size) > 127, turns), np.uint8) * 255
            )
            x, y, width, height = cv2.boundingRect(mask)
            boxes[frame] = x, y, x + width, y + height
            for kind, content in (files | {"masks": cv2.imencode(".png", mask)[1].tobytes()}).items():
                (path := frame_file(folder, number, kind, frame)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
    if np.isnan(boxes).any():
        raise InputError(f"{source.path}: some of its frames cannot be decoded; copy it again")
    return boxes


def _nearest(known: np.ndarray, times: np.ndarray) -> np.ndarray:
    return np.searchsorted((known[1:] + known[:-1]) / 2, times)


def _upright(size: tuple[int, int], turns: int) -> np.ndarray:
    """(3, 3) what `np.rot90` does to the pixels of an image of this width and height."""
    turned = np.eye(3)
    for turn in range(turns):
        turned = np.array([[0, 1, 0], [-1, 0, size[turn % 2] - 1], [0, 0, 1]]) @ turned
    return turned
