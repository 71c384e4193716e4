"""The `quality` preset: the heavy networks find, read and outline the people whom BlazePose follows."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import cv2
import numpy as np
from scipy.special import expit

from scenemime.perception.blazepose import BlazePose, Crop, Sighting, resample, transform
from scenemime.perception.detections import COCO, KEYPOINT, KEYPOINTS, MASK_SIZE, TORSO
from scenemime.perception.heavy import DepthRefiner, Detector, Segmenter, VitPose
from scenemime.perception.stages import quarter_turns
from scenemime.perception.weights import PoseWeights
from scenemime.recordings import Recording
from scenemime.scene.features import working_size

SEARCH_SIZE, READ_SIZE = 640, 384
MARGIN = 0.06
"""Of a person's box round their keypoints, as a share of the crop's width."""
AGREEMENT = 0.03
"""BlazePose's feet and hands are kept where its ankle or wrist is this near to ViTPose's, in the same measure."""
_ENDS = {"heel": "ankle", "toe": "ankle", "index": "wrist", "pinky": "wrist"}
_CARRIERS = [KEYPOINT[f"{side}_{_ENDS[part]}"] for side, part in (name.split("_") for name in KEYPOINTS[COCO:])]


class QualityPose(BlazePose):
    """BlazePose still carries each crop from frame to frame, and gives the feet and hands, which COCO lacks."""

    def __init__(self, weights: PoseWeights) -> None:
        super().__init__(weights)
        self._detect, self._vitpose, self._segment = Detector(), VitPose(), Segmenter()

    def propose(self, rgb: np.ndarray, area: Crop, min_score: float) -> list[Crop]:
        """A crop round each of the detector's boxes."""
        image, to_image, crops = *_cut(rgb, area, SEARCH_SIZE), []
        for box in self._detect(image):
            middle = box.mean(0)
            crops.append(
                Crop.around(*transform(to_image, np.array([middle, middle - [0, np.ptp(box, axis=0).max() / 2]])))
            )
        return crops

    def finish(self, rgb: np.ndarray, person: Sighting) -> Sighting:
        """With ViTPose's keypoints and SAM 2's mask."""
        crop = person.next_crop
        image, to_image = _cut(rgb, crop, READ_SIZE)
        found, sure = self._vitpose(image, _box(_within(to_image, person.keypoints), READ_SIZE))
        keypoints = np.r_[transform(to_image, found), person.keypoints[COCO:]].astype(np.float32)
        agree = np.linalg.norm(keypoints - person.keypoints, axis=1)[_CARRIERS] < AGREEMENT * crop.width
        confidence = np.r_[sure, person.confidence[COCO:] * agree]

        image, to_image = _cut(rgb, crop, self._segment.size)
        own = _within(to_image, keypoints)
        logits = self._segment(image, _box(own, self._segment.size), own[TORSO].mean(0, keepdims=True))
        mask = np.rint(cv2.resize(255 * expit(logits), (MASK_SIZE, MASK_SIZE), interpolation=cv2.INTER_AREA))
        to_image = crop.to_image(MASK_SIZE)
        return replace(
            person, keypoints=keypoints, confidence=confidence, mask=mask.astype(np.uint8), mask_to_image=to_image
        )


def refine_depth(recording: Recording, indices: Iterable[int]) -> Iterator[tuple[int, np.ndarray]]:
    """Each of the indices that has colour and depth, with its refined depth in metres."""
    refine = DepthRefiner()
    for index, rgb in recording.colour([i for i in indices if recording.has_depth[i]], working_size(recording.size)):
        turns = quarter_turns(recording.up(index))
        upright = (np.ascontiguousarray(np.rot90(image, turns)) for image in (rgb, recording.depth(index).metres))
        yield index, np.ascontiguousarray(np.rot90(refine(*upright), -turns))


def _cut(rgb: np.ndarray, crop: Crop, size: int) -> tuple[np.ndarray, np.ndarray]:
    to_image = crop.to_image(size)
    return resample(rgb, to_image, size).astype(np.uint8), to_image


def _within(to_image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    return transform(cv2.invertAffineTransform(to_image), pixels)


def _box(keypoints: np.ndarray, size: int) -> np.ndarray:
    return np.array([keypoints.min(0) - MARGIN * size, keypoints.max(0) + MARGIN * size]).clip(0, size - 1)
