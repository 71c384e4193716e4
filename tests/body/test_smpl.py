"""SMPL's own file needs an account, so these tests use a file of its layout that holds our default body."""

import os
import pickle
import sys
import types
from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from scenemime.body.model import load_body_model
from scenemime.body.skeleton import PARENTS, joint_positions
from scenemime.body.smpl import TO_OUR_AXES, VERTEX_NAMES, load_smpl, smpl_parameters
from scenemime.body.smpl_file import VERTICES, read_smpl_file
from scenemime.errors import InputError
from scenemime.mocap.anatomy import FREEDOMS
from scenemime.mocap.figure import Figure
from scenemime.mocap.fit import fit_body
from scenemime.mocap.score import world_error
from tests.mocap.synthetic import dance, film, joints_of

smplx = pytest.importorskip("smplx")


@pytest.fixture(scope="module")
def arrays():
    """A T-pose with bent limbs. The first 24 vertices are the joints, and keypoints lie at SMPL's vertex numbers."""
    model, named = load_body_model(), smplx.vertex_ids.vertex_ids["smplh"]
    ids = np.random.default_rng(0).permutation(len(model.weights))[:VERTICES]
    blends = dict(zip(model.keypoint_names, model.keypoint_weights.argmax(1), strict=True))
    ids[named["nose"]] = blends["nose"]
    for side in ("left", "right"):
        for part, name in VERTEX_NAMES.items():
            ids[named[name.format(s=side[0], S=side[0].upper())]] = blends[f"{side}_{part}"]
    turns = replace(dance(np.zeros(1), liveliness=0), angles=np.full((1, len(FREEDOMS)), 0.02)).rotations[0]
    shapes = np.eye(11, 12, -1)
    points = np.array([model.skin(shape, np.array([0.02, 0, -0.2]), turns, ids) for shape in shapes])
    points[:, :24] = [joint_positions(model.rest_joints(s), np.array([0.02, 0, -0.2]), turns) for s in shapes]
    points, weights = points @ TO_OUR_AXES, model.weights[ids].astype(float)
    weights[:24] = np.eye(24)
    return {
        "v_template": points[0],
        "shapedirs": (points[1:] - points[0]).transpose(1, 2, 0),
        "posedirs": np.zeros((VERTICES, 3, 207), np.float32),
        "J_regressor": np.eye(24, VERTICES),
        "weights": weights,
        "kintree_table": np.array([PARENTS, range(24)]).astype(np.uint32),
        "f": np.arange(VERTICES - 2, dtype=np.uint32).reshape(-1, 3),
    }


def write_pickle(path, arrays, monkeypatch, protocol):
    """As the official file holds them: some arrays as chumpy's, and a sparse regressor."""
    chumpy = types.ModuleType("chumpy.ch")
    chumpy.Ch = type("Ch", (), {"__module__": "chumpy.ch"})
    shapes = chumpy.Ch()
    vars(shapes).update(x=arrays["shapedirs"], _dirty_vars=set(), _itr=None)
    content = arrays | {"shapedirs": shapes, "J_regressor": sparse.csc_matrix(arrays["J_regressor"]), "bs_style": "lbs"}
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "chumpy", chumpy)
        patch.setitem(sys.modules, "chumpy.ch", chumpy)
        path.write_bytes(pickle.dumps(content, protocol))
    return path


@pytest.mark.parametrize("protocol", [1, 2, 5])
def test_a_pickle_with_chumpy_arrays_is_read_without_chumpy(tmp_path, arrays, monkeypatch, protocol):
    found = read_smpl_file(write_pickle(tmp_path / "SMPL_NEUTRAL.pkl", arrays, monkeypatch, protocol))
    for name, array in arrays.items():
        np.testing.assert_array_equal(found[name], array)


def test_nothing_in_a_pickle_is_run(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model.pkl").write_bytes(pickle.dumps({"v_template": Trap()}))
    with pytest.raises(InputError, match="not an SMPL model"):
        read_smpl_file(tmp_path / "model.pkl")
    assert not (tmp_path / "ran").exists()


def test_other_models_and_damaged_files_are_refused(tmp_path, arrays):
    np.savez(tmp_path / "x.npz", **arrays | {"v_template": np.zeros((10475, 3))})
    (tmp_path / "cut.pkl").write_bytes(pickle.dumps(arrays)[:5000])
    for name, cause in (
        ("x.npz", r"v_template has the shape \(10475"),
        ("cut.pkl", "not an SMPL"),
        ("no", "not a file"),
    ):
        with pytest.raises(InputError, match=cause):
            read_smpl_file(tmp_path / name)


def test_smplx_poses_the_fitted_parameters_where_the_person_was(tmp_path, arrays):
    import torch

    np.savez(tmp_path / "smpl.npz", **arrays)
    figure, times = Figure.of(load_smpl(tmp_path / "smpl.npz")), np.arange(20) / 30
    motion = fit_body(figure, [film(dance(times), times, azimuth) for azimuth in (-0.6, 0.9)], times, None).motion
    assert world_error(motion.joints, joints_of(dance(times))) < 25
    pelvis = figure.joints[:1].shaped(motion.body.shape)[0]
    parameters = smpl_parameters(figure.model.bind, pelvis, motion.root, motion.rotations)
    parameters["betas"] = np.tile(motion.body.shape, (len(times), 1))
    layer = smplx.SMPLLayer("", data_struct=smplx.utils.Struct(**arrays))
    posed = layer(**{name: torch.tensor(values, dtype=torch.float32) for name, values in parameters.items()})
    np.testing.assert_allclose(posed.joints[:, :24].numpy(), motion.joints, atol=1e-4)
