"""SMPL from the user's own file, through `smplx`: as a `BodyModel`, and its parameters from a pose of that model."""

import contextlib
import io
from pathlib import Path

import numpy as np

from scenemime.body.model import BodyModel
from scenemime.body.skeleton import JOINT, JOINTS, SIDES, to_local
from scenemime.body.smpl_file import BETAS, VERTICES, read_smpl_file
from scenemime.errors import SetupError
from scenemime.rotations import X, Y, Z, swing

TO_OUR_AXES = np.array([Z, X, Y])
"""SMPL faces +z, with y up."""
LIMBS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
VERTEX_NAMES = {"eye": "{s}eye", "ear": "{s}ear", "big_toe": "{S}BigToe", "small_toe": "{S}SmallToe", "heel": "{S}Heel"}
"""What `smplx` calls the vertices that stand for keypoints."""


def load_smpl(path: Path) -> BodyModel:
    """The model, with SMPL's ten betas as its shape. Its pose blend shapes are left out; they move no joint."""
    try:
        import smplx
        import torch
        from smplx.utils import Struct
        from smplx.vertex_ids import vertex_ids
    except ImportError:
        raise SetupError("SMPL needs the smplx package. Run: pip install '.[smpl]'") from None
    arrays = read_smpl_file(path)
    with contextlib.redirect_stdout(io.StringIO()):  # it remarks on the number of betas where our results go
        layer = smplx.SMPL(str(path), data_struct=Struct(**arrays), num_betas=BETAS, batch_size=1 + BETAS)
    with torch.no_grad():
        rest = layer(betas=torch.eye(1 + BETAS)[:, 1:])
    vertices, joints = (points.numpy() @ TO_OUR_AXES.T for points in (rest.vertices, rest.joints[:, : len(JOINTS)]))
    for points in (vertices, joints):
        points[1:] -= points[0]
    named, each = vertex_ids["smplh"], np.arange(VERTICES)
    blends = {"nose": each == named["nose"]}
    for side in SIDES:
        blends |= {f"{side}_{limb}": arrays["J_regressor"][JOINT[f"{side}_{limb}"]] for limb in LIMBS}
        for part, name in VERTEX_NAMES.items():
            blends[f"{side}_{part}"] = each == named[name.format(s=side[0], S=side[0].upper())]
    return BodyModel(
        vertices=vertices.astype(np.float32),
        joints=joints,
        bind=_bind(joints[0]),
        weights=arrays["weights"].astype(np.float32),
        faces=arrays["f"].astype(np.int32),
        keypoint_names=np.array(list(blends)),
        keypoint_weights=np.array(list(blends.values()), np.float32),
    )


def smpl_parameters(
    bind: np.ndarray, pelvis: np.ndarray, root: np.ndarray, rotations: np.ndarray
) -> dict[str, np.ndarray]:
    """`global_orient`, `body_pose` (as matrices) and `transl`, with which `smplx` poses the body in the workspace.

    From a model's `bind` and its `pelvis` (3,) at rest, and a pose's `root` (T, 3) and world `rotations`.
    """
    local = to_local(rotations @ bind @ TO_OUR_AXES)
    return {"global_orient": local[:, :1], "body_pose": local[:, 1:], "transl": root - pelvis @ TO_OUR_AXES}


def _bind(joints: np.ndarray) -> np.ndarray:
    """SMPL's limbs rest some degrees off the T-pose; its soles are flat and its palms face down already."""
    bind = np.tile(np.eye(3), (len(JOINTS), 1, 1))
    for side, outward in zip(SIDES, (Y, -Y), strict=True):
        shoulder, elbow, wrist, hip, knee, ankle = (JOINT[f"{side}_{name}"] for name in LIMBS)
        for start, end, direction in (
            (shoulder, elbow, outward),
            (elbow, wrist, outward),
            (hip, knee, -Z),
            (knee, ankle, -Z),
        ):
            bind[start] = swing(joints[end] - joints[start], direction)
        bind[wrist] = bind[JOINT[f"{side}_hand"]] = bind[elbow]
    return bind
