from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenemime.mocap.equations import Equations
from scenemime.mocap.rig import CLOCK_FRAMES, CLOCK_SIZE, FRAME_SIZE
from scenemime.motion.motion import Motion
from scenemime.rotations import unit
from tests.mocap.synthetic import dance, figure

seeds = st.integers(0, 10_000)


def shaped_dance(seed, frames=3, extra=0):
    pose = dance(np.arange(frames) / 30, seed)
    return replace(pose, shared=np.random.default_rng(seed).normal(0, 0.3, len(pose.shared) + extra))


@settings(max_examples=5)
@given(seeds)
def test_the_fit_skins_as_the_body_model_does(seed):
    pose, model = shaped_dance(seed), figure().model
    posed, shape = figure().posed(pose), figure().shape(pose)
    motion = Motion(model.body(shape), pose.root, pose.rotations, np.zeros((3, 24), bool))
    np.testing.assert_allclose(posed.place(figure().joints), motion.joints, atol=1e-6)
    vertices = model.skin(shape, pose.root[0], pose.rotations[0])
    for point in posed.place(figure().skin)[0, ::200]:
        assert np.linalg.norm(vertices - point, axis=1).min() < 1e-5


@settings(max_examples=10)
@given(seeds)
def test_derivatives_by_a_frames_unknowns_match_differences(seed):
    pose, rng = shaped_dance(seed), np.random.default_rng(seed)
    for points in (figure().joints, figure().soles(figure().shape(pose))):
        posed, step = figure().posed(pose), 1e-6 * rng.normal(size=(3, FRAME_SIZE))
        directions, before = unit(rng.normal(size=(3, len(points), 3))), posed.place(points)
        moved = (figure().posed(pose.stepped(step, 0 * pose.shared)).place(points) - before) * directions
        predicted = posed.by_frame(points.moved_by, before, directions) @ step[..., None]
        np.testing.assert_allclose(predicted[..., 0], moved.sum(2), atol=1e-9)


@settings(max_examples=5)
@given(seeds)
def test_derivatives_by_the_shared_unknowns_and_the_clock_match_differences(seed):
    pose, rng = shaped_dance(seed, extra=CLOCK_SIZE), np.random.default_rng(seed)
    step = 1e-6 * rng.normal(size=len(pose.shared))
    before, after = (
        figure().posed(p).later(np.full(3, 0.3 - CLOCK_FRAMES * pose.shared[-CLOCK_SIZE]), figure().shared_size)
        for p in (pose, pose.stepped(np.zeros((3, FRAME_SIZE)), step))
    )
    for points in (figure().keypoints, figure().clothes):
        ids, directions = rng.integers(len(points), size=(3, 20)), unit(rng.normal(size=(3, 20, 3)))
        moved = ((after.pick(points, ids) - before.pick(points, ids)) * directions).sum(2)
        predicted = before.by_shared(points, ids, directions) @ step[before.columns(points)]
        np.testing.assert_allclose(predicted, moved, atol=2e-9)


@pytest.mark.parametrize("frames", [4, 21])
def test_a_step_equals_dense_least_squares(frames):
    pose, rng, points = shaped_dance(1, frames), np.random.default_rng(1), figure().joints
    posed, shared, size = figure().posed(pose), len(pose.shared), frames * FRAME_SIZE
    ids, axes = np.tile(np.repeat(np.arange(24), 3), (frames, 1)), np.tile(np.eye(3), (frames, 24, 1))
    misses, values = rng.normal(0, 0.01, ids.shape), rng.normal(0, 0.1, (frames, FRAME_SIZE))
    equations = Equations.empty(frames, shared)
    equations.add_distances(posed, points, ids, axes, misses, np.full(ids.shape, 9.0))
    equations.add_steady_points(posed, points, 3, np.full((frames - 3, 24), 4.0))
    equations.add_steady_values(values, 0, np.ones(FRAME_SIZE))
    equations.add_steady_values(values, 2, np.full(FRAME_SIZE, 25.0))
    equations.add_shared_prior(pose.shared, np.ones(shared))

    by_frame, by_shared = np.zeros((frames, 72, size + shared)), np.zeros((frames, 72, size + shared))
    for t, block in enumerate(posed.by_frame(points.moved_by[ids], posed.pick(points, ids), axes)):
        by_frame[t, :, t * FRAME_SIZE : (t + 1) * FRAME_SIZE] = block
    by_shared[..., size + points.columns] = posed.by_shared(points, ids, axes)
    each = np.eye(size + shared)
    terms = [
        (3 * (by_frame + by_shared), 3 * misses),
        (2 * np.diff(by_frame, 3, axis=0), 2 * np.diff(posed.place(points), 3, axis=0)),
        (each, np.r_[values.ravel(), pose.shared]),
        (5 * np.diff(each[:size].reshape(frames, FRAME_SIZE, -1), 2, axis=0), 5 * np.diff(values, 2, axis=0)),
    ]
    rows = np.vstack([slopes.reshape(-1, size + shared) for slopes, _ in terms])
    expected = -np.linalg.solve(rows.T @ rows, rows.T @ np.concatenate([r.ravel() for _, r in terms]))
    np.testing.assert_allclose(np.concatenate([part.ravel() for part in equations.solve()]), expected, atol=1e-8)
