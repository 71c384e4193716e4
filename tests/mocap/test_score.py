import json

import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from scenemime.cli.score import score
from scenemime.errors import InputError
from scenemime.mocap.score import Reference, chunk_error, fit_rigid, root_translation_error
from scenemime.recordings.cameras import rigid, transform_points
from scenemime.rotations import X, Z, about, from_rotvec
from scenemime.storage import save_arrays
from scenemime.workspace import Workspace

TIMES = np.arange(200) / 30
WALK = np.random.default_rng(0).normal(0, 0.4, (24, 3)) + TIMES[:, None, None] * X


@given(st.integers(0, 1000))
def test_a_rigid_fit_undoes_a_rigid_move_and_never_mirrors(seed):
    rng = np.random.default_rng(seed)
    move, points = rigid(from_rotvec(rng.normal(size=3)), rng.normal(size=3)), rng.normal(size=(9, 3))
    np.testing.assert_allclose(fit_rigid(points, transform_points(move, points)), move, atol=1e-9)
    assert np.linalg.det(fit_rigid(points, -points)) == pytest.approx(1)


def test_chunk_errors_of_a_steady_drift_by_hand():
    drifting = WALK + np.arange(200)[:, None, None] * 0.001 * X
    assert chunk_error(drifting, WALK, 100, 2) == pytest.approx(49.0, abs=0.05)
    assert chunk_error(drifting, WALK, 100, 100) == pytest.approx(25.0, abs=0.05)
    assert root_translation_error(drifting, WALK) == pytest.approx(100 * 0.05 / TIMES[-1], abs=0.01)


def test_the_command_aligns_by_the_scan_cameras_and_by_nothing_else(tmp_path):
    workspace, move = Workspace(tmp_path / "w"), rigid(about(Z, 1.0), [2, 3, 0])
    cameras = rigid(np.tile(np.eye(3), (24, 1, 1)), WALK[0])
    save_arrays(workspace.scene.cameras, frames=np.arange(0, 24, 2), cam_to_world=cameras[::2])
    save_arrays(workspace.take("walk").motion, times=TIMES[10:] + 0.01, joints=WALK[10:] + 0.01 * X + 0.03 * Z)
    np.savez(tmp_path / "walk.npz", times=TIMES, joints=transform_points(move, WALK), scan_cams=move @ cameras)
    result = json.loads(CliRunner().invoke(score, [str(workspace.root), str(tmp_path), "--json"]).stdout)["walk"]
    assert (result["frames"], result["world_error_mm"], result["wa_mpjpe_mm"]) == (189, 30.0, {"100": 0.0})
    assert "30.0" in CliRunner().invoke(score, [str(workspace.root), str(tmp_path / "walk.npz")]).stdout


def test_references_that_cannot_be_compared_are_refused(tmp_path):
    np.savez(tmp_path / "coco.npz", times=TIMES, joints=WALK[:, :17])
    with pytest.raises(InputError, match=r"coco\.npz: joints must be \(T, 24, 3\)"):
        Reference.load(tmp_path / "coco.npz", Workspace(tmp_path))
    with pytest.raises(InputError, match="do not overlap"):
        Reference(tmp_path, TIMES + 100, WALK, np.eye(4)).paired(TIMES, WALK)
