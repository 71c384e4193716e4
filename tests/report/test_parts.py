"""What the page is made of."""

import inspect
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from scenemime.mocap import quality
from scenemime.mocap.cameras import Cameras
from scenemime.perception.detections import Detections
from scenemime.recordings import open_recording
from scenemime.recordings.cameras import project, rigid, transform_points, unproject
from scenemime.report import video
from scenemime.report.footage import footage_of, misses
from scenemime.report.performance import Rigid, Skinned
from scenemime.report.render import Camera
from scenemime.report.rigs import MAX_FRAMES, body_model, rig_of
from scenemime.report.simplify import simplify
from scenemime.report.verdict import ADVICE, GENERAL_ADVICE, verdict_of
from scenemime.rotations import Z, about, basis
from scenemime.scene.mesh import Mesh
from tests.samples import squat

PHONE = Path(__file__).parents[2] / "examples/room/takes/sit/a.zip"
BALL = trimesh.creation.icosphere(4)
BALL = Mesh(np.array(BALL.vertices), np.array(BALL.faces), np.full(BALL.vertices.shape, (9, 99, 199), np.uint8))


@given(st.integers(200, 2500), st.floats(1e-2, 1e3), st.floats(-1e3, 1e3))
def test_a_thinned_ball_is_still_that_ball(most, radius, shift):
    thin = simplify(replace(BALL, vertices=radius * BALL.vertices + shift), most)
    vertices = (thin.vertices - shift) / radius
    assert most / 3 < len(vertices) <= most
    assert np.linalg.det(vertices[thin.faces]).sum() / 6 == pytest.approx(4 / 3 * np.pi, rel=0.12)
    assert (thin.colours == (9, 99, 199)).all()


def test_thinning_spares_the_side_that_matters():
    x = simplify(BALL, 600, np.where(BALL.vertices[:, 0] > 0, 1, 4)).vertices[:, 0]
    assert (x > 0).sum() > 5 * (x < 0).sum()


def test_the_drawn_body_is_the_body_model_in_that_pose():
    motion = squat().moved(2.0, np.array([1.0, 2, 0]))
    rig, true = rig_of(Skinned("", motion)), body_model().skin(motion.body.shape, motion.root[30], motion.rotations[30])
    errors = np.linalg.norm(rig.posed(1.0).vertices - true, axis=1)
    assert errors.mean() < 1e-4
    assert errors.max() < 0.01


def test_a_very_long_figure_keeps_its_length_with_fewer_frames():
    count = 2 * MAX_FRAMES + 1
    rig = rig_of(Rigid("", [BALL], np.zeros((count, 1, 3)), np.resize([1.0, 0, 0, 0, -1, 0, 0, 0], (count, 1, 4)), 50))
    assert len(rig.positions) <= MAX_FRAMES
    assert rig.seconds == pytest.approx((count - 1) / 50)
    assert (rig.rotations[..., 0] == 1).all()


def test_each_warning_gets_its_advice_once():
    warnings = [f"phone {name}: it does not see the person from 1.0 to 2.5 s" for name in "ab"] + ["something new"]
    advice = verdict_of({"verdict": "doubtful", "warnings": warnings}).advice
    assert advice == [ADVICE["does not see the person"], GENERAL_ADVICE]
    assert [phrase for phrase in ADVICE if phrase not in inspect.getsource(quality)] == []


def cameras_of(source, roll):
    """A phone 3 m before the person that is rolled about its axis, and that started 0.2 s before the take."""
    axes = basis(np.array([-1.0, 0, 0]), -Z)[:, [2, 1, 0]] * [-1, 1, 1] @ about(Z, roll)
    poses = np.tile(rigid(axes, [3, 0, 1]), (len(source), 1, 1))
    return Cameras(source.frames, poses, -0.2, 1.0, np.arange(len(source)), 1.0, 1.0, 0.5)


@pytest.mark.parametrize("quarters", range(4))
def test_footage_is_upright_and_its_camera_fits_it_however_the_phone_was_held(quarters):
    with open_recording(PHONE) as source:
        cameras = cameras_of(source, quarters * np.pi / 2)
        footage = footage_of("a", source, cameras, squat()[:2], Fraction(15))
        ((index, original),) = source.colour([np.abs(source.times - 0.2).argmin()])
        pixels = np.random.default_rng(0).integers(5, np.subtract(source.size, 5), (300, 2))
        points = transform_points(cameras.cam_to_world[0], unproject(pixels, np.ones(300), source.intrinsics[index]))
    picture, camera = next(video.decode(footage.mp4, footage.size)), Camera(footage.projections[0], footage.size)
    x, y = camera.pixels(points).round().astype(int).T
    assert np.abs(picture[y, x].astype(int) - original[pixels[:, 1], pixels[:, 0]]).mean() < 8
    feet, head = camera.pixels(np.array([[0, 0, 0], [0, 0, 1.7]]))
    assert feet[1] - head[1] > 100
    assert footage.times[0] == pytest.approx(0, abs=0.02)


def test_the_miss_is_the_distance_from_the_rays_and_has_gaps_where_nobody_was_seen():
    motion, model = squat(depth=0.0), body_model()
    keypoints = model.keypoint_weights @ model.skin(motion.body.shape, motion.root[0], motion.rotations[0])
    with open_recording(PHONE) as source:
        cameras = cameras_of(source, 0)
        seen = transform_points(np.linalg.inv(cameras.cam_to_world[0]), keypoints + 0.04 * Z)
        pixels = np.array([project(seen, lens) for lens in source.intrinsics])
        found = Detections(source.frames, pixels, np.ones(pixels.shape[:2]), np.empty(0), np.empty(0))
        hidden = np.abs(source.times - 1.2) < 0.4
        times, metres = misses(source, replace(cameras, sightings=np.flatnonzero(~hidden)), found, motion)
    assert times[np.isnan(metres)] == pytest.approx([1.4], abs=0.08)
    assert metres[~np.isnan(metres)] == pytest.approx(0.04, abs=0.003)
