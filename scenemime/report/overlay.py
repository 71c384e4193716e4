"""The fitted skeleton, drawn over frames of a phone's video."""

from pathlib import Path

import cv2
import numpy as np

from scenemime.body.skeleton import JOINTS, PARENTS
from scenemime.mocap.cameras import Cameras
from scenemime.motion.motion import FPS, Motion
from scenemime.perception.stages import image_up
from scenemime.recordings.cameras import project, resize_intrinsics, transform_points
from scenemime.scene.locating import open_located
from scenemime.workspace import TakePaths

SIDE = 640
"""The longer side of a picture, in pixels."""
COLOURS = {"left": (255, 160, 0), "right": (0, 200, 255)}
CENTRE_COLOUR, CONTACT_COLOUR = (255, 255, 255), (255, 40, 90)
_SHIFT = 4
"""OpenCV draws at fractions of a pixel when coordinates are multiplied by 2 to this power."""
_QUARTER_TURNS = {(0, -1): 0, (1, 0): 1, (0, 1): 2, (-1, 0): 3}


def overlay_frames(recording: Path, take: TakePaths, phone: str, count: int) -> list[np.ndarray]:
    """`count` upright RGB pictures (H, W, 3), evenly spread over the motion. Joints in contact are marked."""
    motion, cameras = Motion.load(take.motion), Cameras.load(take.cameras(phone))
    pictures = []
    with open_located(recording, take.located(phone)) as source:
        place = (source.times + cameras.offset_s - motion.start) * FPS
        during = np.flatnonzero(source.has_colour & (place >= 0) & (place <= len(motion) - 1))
        chosen = during[((np.arange(count) + 0.5) * len(during) / count).astype(int)] if len(during) else during
        scale = SIDE / max(source.size)
        size = round(scale * source.size[0]), round(scale * source.size[1])
        for index, rgb in source.colour(chosen, size):
            frame = min(int(place[index]), len(motion) - 2)
            before, after = motion.joints[frame : frame + 2]
            pose = cameras.cam_to_world[index]
            joints = transform_points(np.linalg.inv(pose), before + (place[index] - frame) * (after - before))
            picture = np.ascontiguousarray(rgb)
            _draw(
                picture, joints, resize_intrinsics(source.intrinsics[index], source.size, size), motion.contacts[frame]
            )
            x, y = image_up(pose[2, :3]).astype(int)
            pictures.append(np.rot90(picture, _QUARTER_TURNS[x, y]).copy())
    return pictures


def _draw(picture: np.ndarray, joints: np.ndarray, intrinsics: np.ndarray, contacts: np.ndarray) -> None:
    """Joints (24, 3) are in the camera's frame."""
    pixels = (project(joints, intrinsics).clip(-10 * SIDE, 10 * SIDE) * 2**_SHIFT).astype(int).tolist()
    ahead = joints[:, 2] > 0.1
    for joint, parent in enumerate(PARENTS[1:], 1):
        if ahead[joint] and ahead[parent]:
            colour = COLOURS.get(JOINTS[joint].split("_")[0], CENTRE_COLOUR)
            cv2.line(picture, pixels[parent], pixels[joint], colour, 2, cv2.LINE_AA, _SHIFT)
    for joint in np.flatnonzero(contacts & ahead).tolist():
        cv2.circle(picture, pixels[joint], 3 * 2**_SHIFT, CONTACT_COLOUR, -1, cv2.LINE_AA, _SHIFT)
