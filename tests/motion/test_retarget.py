import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.body.model import load_body_model
from scenemime.body.skeleton import JOINT, MIRROR
from scenemime.errors import InputError
from scenemime.motion.importing import ImportSettings, read_landmarks, retarget
from scenemime.motion.motion import Motion
from scenemime.rotations import unit
from scenemime.tasks.reference import support_points
from tests.samples import ANKLE, RIGS, SHIN, THIGH, motion_of, squat, squat_bvh

FEET = [JOINT[name] for name in ("left_ankle", "left_foot", "right_ankle", "right_foot")]


def imported(path):
    source = read_landmarks(path, ImportSettings())
    return source, retarget(source, load_body_model().body_with_legs(source.leg_length))


def test_the_motion_stays_where_the_file_has_it():
    joints = squat().joints
    np.testing.assert_allclose(joints[:, JOINT["left_ankle"]], np.tile([0.11, 0, ANKLE], (61, 1)), atol=0.004)
    assert joints[30, JOINT["left_hip"], 2] == pytest.approx(ANKLE + (THIGH + SHIN) * np.cos(0.5), abs=0.005)
    assert joints[30, JOINT["left_knee"], 1] == pytest.approx(-THIGH * np.sin(0.5), abs=0.02)
    assert squat().contacts[:, FEET].all()


@settings(max_examples=12)
@given(
    rig=st.sampled_from(sorted(RIGS)),
    scale=st.sampled_from([1, 0.01, 0.001, 0.0254, 0.056444]),
    fps=st.sampled_from([24, 30, 60, 120]),
    order=st.sampled_from(["ZYX", "ZXY", "XYZ", "YXZ"]),
    z_up=st.booleans(),
)
def test_names_units_rates_orders_and_axes_do_not_matter(rig, scale, fps, order, z_up):
    motion = motion_of(squat_bvh(fps=fps, rig=rig, unit=scale, order=order, z_up=z_up))
    np.testing.assert_allclose(motion.joints, squat().joints, atol=0.002)


def test_a_motion_survives_its_file_and_mirroring(tmp_path):
    motion = squat().moved(0.7, np.array([1, 2, 0]))[5:]
    motion.save(tmp_path / "motion.npz")
    loaded = Motion.load(tmp_path / "motion.npz")
    np.testing.assert_allclose(loaded.joints, motion.joints, atol=1e-6)
    np.testing.assert_allclose(loaded.times, np.arange(5, 61) / 30)
    np.testing.assert_allclose(motion.mirrored().joints, motion.joints[:, MIRROR] * [1, -1, 1], atol=0.002)


def test_a_newer_format_is_refused(tmp_path):
    np.savez(tmp_path / "motion.npz", format_version=99)
    with pytest.raises(InputError, match="newer scenemime"):
        Motion.load(tmp_path / "motion.npz")


@pytest.mark.parametrize("name", ["007_01", "02_01", "05_20-daz", "scaled_131_01"])
def test_other_peoples_files_keep_their_limbs_and_get_planted_feet(data, name):
    source, motion = imported(data / "mocap" / "raw" / f"{name}.bvh")
    for upper, lower in (("left_shoulder", "left_elbow"), ("right_elbow", "right_wrist"), ("left_hip", "left_knee")):
        ours = unit(motion.joints[:, JOINT[lower]] - motion.joints[:, JOINT[upper]])
        cosines = (ours * unit(source.positions[lower] - source.positions[upper])).sum(1)
        assert np.degrees(np.arccos(cosines.clip(max=1))).mean() < (12 if "hip" in upper else 2)
    soles, touching = support_points(motion)[:, :4], motion.contacts[:, FEET]
    assert soles[..., 2].min() > -0.002
    assert np.median(np.linalg.norm(np.diff(soles, axis=0), axis=-1)[touching[1:] & touching[:-1]]) < 0.0015
    assert np.linalg.norm(np.diff(motion.joints[:4], axis=0), axis=-1).max() < 0.15, "a T-pose frame is left in"
