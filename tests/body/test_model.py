import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from scenemime.body.model import load_body_model
from scenemime.body.skeleton import JOINT, MIRROR, to_local, to_world
from scenemime.rotations import about, blend, from_quat, swing, to_quat, unit

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(("legs", "height"), [(0.7, 1.5), (0.83, 1.71), (0.97, 1.94)])
def test_a_body_has_the_legs_asked_for_and_a_human_build(legs, height):
    body = load_body_model().body_with_legs(legs)
    assert body.leg_length == pytest.approx(legs, abs=1e-3)
    assert body.height == pytest.approx(height, abs=0.02)
    assert 19 < body.mass / body.height**2 < 25


def test_the_rest_pose_is_a_symmetric_t_pose_on_the_floor():
    model = load_body_model()
    body = model.body_with_legs(0.83)
    np.testing.assert_allclose(body.joints[list(MIRROR)] * [1, -1, 1], body.joints, atol=1e-3)
    arm = body.joints[JOINT["left_wrist"]] - body.joints[JOINT["left_shoulder"]]
    np.testing.assert_allclose(unit(arm), [0, 1, 0], atol=0.02)
    vertices = model.skin(body.shape, body.joints[0], np.tile(np.eye(3), (24, 1, 1)))
    assert abs(vertices[:, 2].min()) < 0.004


@given(seeds)
def test_rotations_obey_their_laws(seed):
    rng = np.random.default_rng(seed)
    local, (a, b) = Rotation.random(24, rng=rng).as_matrix(), rng.normal(size=(2, 3))
    np.testing.assert_allclose(to_local(to_world(local)), local, atol=1e-9)
    np.testing.assert_allclose(from_quat(to_quat(local)), local, atol=1e-9)
    np.testing.assert_allclose(swing(a, b) @ unit(a), unit(b), atol=1e-9)
    np.testing.assert_allclose(blend(np.eye(3), about(unit(a), 1.0), 0.25), about(unit(a), 0.25), atol=1e-9)
