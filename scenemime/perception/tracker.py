"""Follow everybody in a video from frame to frame."""

from collections.abc import Iterable

import numpy as np

from scenemime.perception.blazepose import BlazePose, Crop, Sighting
from scenemime.perception.detections import KEYPOINTS, LIMBS, MASK_SIZE, Detections

MIN_SCORE = 0.5
MIN_PROPOSAL_SCORE = 0.3
SEARCH_EVERY = 10
"""Frames between looks for people who have come in."""
SAME_PERSON = 0.06
"""Two sightings whose limbs lie nearer than this share of a crop's width are of one person."""
COVERED = 0.12
"""A proposal this near to a crop that is being followed, as a share of its width, is not tried."""


def find_people(network: BlazePose, frames: Iterable[tuple[int, np.ndarray, np.ndarray]], most: int) -> Detections:
    """The sightings of up to `most` people a frame, from (position in the recording, RGB image, up in the image).

    Every other frame is read as its mirror image. The network's errors differ between the two, so smoothing over
    time averages them as reading each frame twice would, at no cost.
    """
    positions, found = list[int](), list[Sighting]()
    people = list[Sighting]()
    for count, (position, rgb, up) in enumerate(frames):
        mirrored, before = count % 2 == 1, len(people)
        people = _distinct([network.read(rgb, person.next_crop, mirrored) for person in people])
        if not people or len(people) < before or count % SEARCH_EVERY == 0:
            people = _search(network, rgb, up, people, count, most)
        positions += [position] * len(people)
        found += [network.finish(rgb, person) for person in people]
    return Detections(
        frames=np.array(positions, int),
        keypoints=np.array([s.keypoints for s in found], np.float32).reshape(-1, len(KEYPOINTS), 2),
        confidence=np.array([s.confidence for s in found], np.float32).reshape(-1, len(KEYPOINTS)),
        masks=np.array([s.mask for s in found], np.uint8).reshape(-1, MASK_SIZE, MASK_SIZE),
        mask_to_image=np.array([s.mask_to_image for s in found]).reshape(-1, 2, 3),
    )


def _search(
    network: BlazePose, rgb: np.ndarray, up: np.ndarray, people: list[Sighting], count: int, most: int
) -> list[Sighting]:
    """Add the people who are not followed yet, and keep those nearest to the middle, where the operator aims."""
    size = np.array(rgb.shape[1::-1])
    middle = (size - 1) / 2
    crops = network.propose(rgb, Crop(middle, up * size.min()), MIN_PROPOSAL_SCORE)
    crops += network.propose(rgb, Crop(middle, up * size.max()), MIN_PROPOSAL_SCORE)
    if count % SEARCH_EVERY == 0:  # the detector looks for faces, and misses a person seen from behind
        crops.append(Crop(middle, up * size.min() * 0.9))
    tried = [person.next_crop for person in people]
    for crop in crops:
        if len(tried) > most + 1:
            break
        if all(np.linalg.norm(crop.centre - other.centre) > COVERED * other.width for other in tried):
            tried.append(crop)
            glimpse = network.read(rgb, crop)
            if len(_distinct([*people, glimpse])) > len(people):
                people = _distinct([*people, network.read(rgb, glimpse.next_crop, count % 2 == 1)])
    return sorted(people, key=lambda person: float(np.linalg.norm(person.next_crop.centre - middle)))[:most]


def _distinct(sightings: list[Sighting]) -> list[Sighting]:
    kept = list[Sighting]()
    for new in sightings:
        gaps = (np.linalg.norm(new.keypoints[LIMBS] - old.keypoints[LIMBS], axis=1).mean() for old in kept)
        if new.score > MIN_SCORE and all(gap > SAME_PERSON * new.next_crop.width for gap in gaps):
            kept.append(new)
    return kept
