"""The sets of points on a body model that the fit compares with the footage and with the room."""

from dataclasses import dataclass

import numpy as np

from scenemime.body.model import BodyModel
from scenemime.body.skeleton import JOINT, JOINTS, SIDES
from scenemime.mocap.rig import Points, Pose, Posed
from scenemime.mocap.room import vertex_normals
from scenemime.perception.detections import COCO, KEYPOINTS, PAIRED
from scenemime.rotations import rotate

SPACING = 0.028
"""Between the vertices that stand for the skin, in metres."""
CLOTHES = {
    ("spine1", "spine2", "spine3", "collar"): (0.01, 0.006),
    ("pelvis", "hip"): (0.01, 0.006),
    ("knee",): (0.015, 0.008),
    ("ankle", "foot"): (0.008, 0.004),
    ("shoulder",): (0.008, 0.006),
    ("elbow",): (0.006, 0.006),
    ("wrist", "hand", "neck"): (0.002, 0.002),
    ("head",): (0.01, 0.004),
}
"""The usual thickness of clothes or hair on the parts that these joints move, and its spread, in metres."""
KEYPOINT_SHIFTS = {
    "nose": (0.0, 0.0, 0.0),
    "eye": (-0.003, -0.006, 0.003),
    "ear": (0.022, -0.025, 0.01),
    "shoulder": (-0.006, 0.0, 0.003),
    "elbow": (0.0, -0.003, 0.0),
    "wrist": (0.0, 0.0, 0.004),
    "hip": (0.006, 0.0, 0.007),
    "knee": (0.007, -0.007, 0.022),
    "ankle": (0.0, 0.003, 0.012),
    "heel": (-0.013, 0.0, 0.0),
    "toe": (0.006, -0.008, 0.008),
    "index": (0.022, -0.028, -0.015),
    "pinky": (-0.013, -0.033, 0.0),
}
"""From the body model's keypoint to where BlazePose usually puts it, on the left side, in the T-pose's axes."""
SHIFT_SPREAD = 0.007
SOLE_HALF_WIDTH = 0.025


@dataclass(frozen=True, eq=False)
class Figure:
    """A body model as the fit sees it."""

    model: BodyModel
    joints: Points
    keypoints: Points
    """In the order of `KEYPOINTS`."""
    skin: Points
    """Evenly spread vertices, and the tips of the feet and hands."""
    clothes: Points
    """The same, moved out to the surface that the cameras see."""
    normals: np.ndarray
    """(V, 3) of both, at rest."""

    @classmethod
    def of(cls, model: BodyModel, coco: bool = False) -> "Figure":
        """Choose the points. With `coco`, the first 17 keypoints are a COCO network's, and not BlazePose's."""
        ids = np.r_[_evenly_spread(model.vertices[0]), _tips(model)]
        skin, normals = (
            _shaped_points(model.vertices[:, ids], model.weights[ids]),
            vertex_normals(model.vertices[0], model.faces)[ids],
        )
        joints = _shaped_points(model.joints, np.eye(len(JOINTS)))
        covered = np.array([[name.split("_")[-1] in parts for parts in CLOTHES] for name in JOINTS])
        outward = normals[..., None] * (skin.weights @ covered)[:, None]
        usual, spread = np.array(list(CLOTHES.values())).T
        clothes = _extended(skin, outward @ usual, outward * spread, model.shape_size)
        return cls(model, joints, _keypoints(model, clothes.columns[-1] + 1, coco), skin, clothes, normals)

    @property
    def shared_size(self) -> int:
        """S, the number of unknowns that all frames share."""
        return int(self.keypoints.columns[-1]) + 1

    def shape(self, pose: Pose) -> np.ndarray:
        """(K,) the body's shape."""
        return pose.shared[: self.model.shape_size]

    def posed(self, pose: Pose) -> Posed:
        """Work a pose out."""
        return Posed.of(pose, self.joints, self.model.bind)

    def soles(self, shape: np.ndarray) -> Points:
        """Twelve points under the feet: for each side, the heel, the ball and the toes, each at both edges."""
        body, owners, offsets = self.model.body(shape), list[int](), list[np.ndarray]()
        for side in SIDES:
            ankle, foot = JOINT[f"{side}_ankle"], JOINT[f"{side}_foot"]
            heel, toes = 0.7 * body.bounds[ankle, 0, 0], 0.8 * body.bounds[foot, 1, 0]
            for joint, forward in ((ankle, heel), (ankle, body.joints[foot, 0] - body.joints[ankle, 0]), (foot, toes)):
                owners += [joint, joint]
                offsets += [np.array([forward, y, -body.joints[joint, 2]]) for y in (-SOLE_HALF_WIDTH, SOLE_HALF_WIDTH)]
        at = self.joints[owners]
        rest = at.rest + rotate(self.model.bind[owners].swapaxes(1, 2), np.array(offsets))
        return Points(rest, at.basis, at.columns, at.weights)


def _shaped_points(positions: np.ndarray, weights: np.ndarray) -> Points:
    """From a body model's array (1 + K, P, 3)."""
    positions = positions.astype(float)
    basis = positions[1:].transpose(1, 2, 0).copy()
    return Points(positions[0], basis, np.arange(len(positions) - 1), weights.astype(float))


def _extended(points: Points, shift: np.ndarray, basis: np.ndarray, first_column: int) -> Points:
    columns = np.r_[points.columns, first_column + np.arange(basis.shape[2])]
    return Points(points.rest + shift, np.concatenate([points.basis, basis], 2), columns, points.weights)


def _keypoints(model: BodyModel, first_column: int, coco: bool) -> Points:
    """Left and right share one unknown shift, mirrored."""
    blends = dict(zip(model.keypoint_names, model.keypoint_weights, strict=True))
    for side in SIDES:
        blends[f"{side}_toe"] = (blends[f"{side}_big_toe"] + blends[f"{side}_small_toe"]) / 2
    positions, weights = [], []
    for name in KEYPOINTS:
        side = name.split("_")[0]
        known = name in blends
        positions.append(blends[name] @ model.vertices if known else model.joints[:, JOINT[f"{side}_hand"]])
        weights.append(blends[name] @ model.weights if known else np.eye(len(JOINTS))[JOINT[f"{side}_wrist"]])
    points = _shaped_points(np.stack(positions, 1), np.array(weights) / np.sum(weights, 1, keepdims=True))
    kinds, basis = ["nose", *PAIRED], np.zeros((len(KEYPOINTS), 3, 3 * (len(PAIRED) + 1)))
    for k, name in enumerate(KEYPOINTS):
        column = 3 * kinds.index(name.split("_")[-1])
        mirror = np.diag([1.0, {"left": 1.0, "right": -1.0, "nose": 0.0}[name.split("_")[0]], 1.0])
        basis[k, :, column : column + 3] = model.bind[points.weights[k].argmax()].T @ mirror
    usual = np.concatenate([KEYPOINT_SHIFTS[kind] for kind in kinds])
    shifted = np.arange(len(KEYPOINTS))[:, None] >= COCO * coco
    return _extended(points, shifted * (basis @ usual), basis * SHIFT_SPREAD, first_column)


def _tips(model: BodyModel) -> np.ndarray:
    """The vertices that touch first when a foot is tilted forward or back, or a hand reaches out."""
    soles = np.array([(x, y, -1.0) for x in (-3, -1, -0.3, 0.3, 1, 3) for y in (-0.4, 0.4)])
    parts, owners, tips = model.parts(np.zeros(model.shape_size)), model.weights.argmax(1), []
    for side, outward in zip(SIDES, (1, -1), strict=True):
        fingers = np.array([(x, outward, z) for x in (-1, 0, 1, 4) for z in (-1, 0)])
        for names, directions in ((("ankle", "foot"), soles), (("wrist", "hand"), fingers)):
            joints = [JOINT[f"{side}_{name}"] for name in names]
            ids = np.flatnonzero(np.isin(owners, joints))
            tips.append(ids[(parts[ids, joints[0]] @ directions.T).argmax(0)])
    return np.unique(np.concatenate(tips))


def _evenly_spread(vertices: np.ndarray) -> np.ndarray:
    """One vertex from each occupied cell of a grid."""
    return np.unique(np.floor(vertices / SPACING).astype(int), axis=0, return_index=True)[1]
