"""Train the lifter on BVH clips seen from virtual phones, and print its error on actors that it left out.

    python -m benchmarks.mocap_train_lifter CLIPS --out scenemime/mocap/lifter/lifter.safetensors

The baseline places each keypoint by its own depth, or else as far away as the torso.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from safetensors.torch import save_file

from scenemime.body.model import load_body_model
from scenemime.body.skeleton import to_local
from scenemime.dataset.variation import STATURES
from scenemime.mocap import anatomy
from scenemime.mocap.figure import Figure
from scenemime.mocap.lifter.lessons import WINDOW, Lessons
from scenemime.mocap.lifter.network import Lifter
from scenemime.mocap.lifter.virtual import film, windows
from scenemime.mocap.rig import Pose
from scenemime.mocap.score import mean_distance
from scenemime.mocap.view import BODY_DEPTH, LIMB_RADIUS
from scenemime.motion.importing import ImportSettings, read_landmarks
from scenemime.motion.retarget import copy_pose
from scenemime.perception.detections import LIMBS
from scenemime.rotations import to_rotvec

LEFT_OUT = ("41", "69", "143")
"""CMU subjects, among them those of the rendered test rooms."""
BATCH, POOL, REUSE, RATE = 32, 1024, 2, 0.004
BODIES = 24


def keypoints_of(clips: list[Path], rng: Generator) -> list[np.ndarray]:
    """Each clip on two random bodies, with the keypoints shifted as another network or other clothes might."""
    figure, motions = Figure.of(load_body_model()), []
    shapes = np.c_[rng.uniform(*STATURES, BODIES), rng.normal(0, 0.8, (BODIES, figure.model.shape_size - 1))]
    bodies = [figure.model.body(shape) for shape in shapes]
    for clip in clips:
        source = read_landmarks(clip, ImportSettings())
        for body in (bodies[k] for k in rng.choice(BODIES, 2)):
            motion = copy_pose(source.moved(np.eye(3), scale=body.leg_length / source.leg_length), body)
            shared = np.r_[body.shape, rng.normal(0, 0.7, figure.shared_size - len(body.shape))]
            angles = anatomy.to_angles(to_rotvec(to_local(motion.rotations)))
            pose = Pose(motion.root, motion.rotations[:, 0], angles, shared)
            motions.append(figure.posed(pose).place(figure.keypoints).astype(np.float32))
    return motions


def errors(network: Lifter, motions: list[np.ndarray]) -> str:
    """Over the limbs' joints, in views with depth."""
    rng = np.random.default_rng(0)
    sight, truth = film(windows(motions, 200, 2 * WINDOW, rng), rng)
    deep = np.isfinite(sight.ranges[:, 0, 0])
    sight, truth = sight[deep], truth[deep][:, :, LIMBS]
    middle = np.linalg.norm(sight.centres - sight.origins, axis=2)[..., None]
    ranges = np.where(np.abs(sight.ranges - middle) < BODY_DEPTH / 2, sight.ranges + LIMB_RADIUS, middle)
    plain = mean_distance((sight.origins[:, :, None] + sight.rays * ranges[..., None])[:, :, LIMBS], truth)
    lifted = mean_distance(np.array([network.lift(sight[k])[0][:, LIMBS] for k in range(len(truth))]), truth)
    return f"by depth alone {plain:.1f} mm, lifter {lifted:.1f} mm, ratio {plain / lifted:.2f}"


def train(network: Lifter, motions: list[np.ndarray], steps: int, rng: Generator) -> None:
    """Muon on the blocks' matrices and AdamW on the rest, on lessons that are made anew all the time."""
    matrices = [p for p in network.blocks.parameters() if p.ndim == 2]
    others = [p for p in network.parameters() if all(p is not matrix for matrix in matrices)]
    optimisers = (
        torch.optim.Muon(matrices, RATE, weight_decay=0.03, ns_steps=4, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, RATE / 2, betas=(0.9, 0.98), weight_decay=0.01, fused=True),
    )
    plans = [torch.optim.lr_scheduler.LambdaLR(o, lambda k: min((k + 1) / 50, 1 - k / steps)) for o in optimisers]
    for step in range(steps):
        if step % (REUSE * POOL // BATCH) == 0:
            lessons = Lessons.virtual(motions, POOL, rng)
            batches = iter(np.concatenate([rng.permutation(POOL) for _ in range(REUSE)]).reshape(-1, BATCH))
        with torch.autocast("cpu", torch.bfloat16):
            loss = lessons[next(batches)].loss(network)
        network.zero_grad()
        loss.backward()
        for part in (*optimisers, *plans):
            part.step()
        if step % 500 == 0:
            print(
                f"step {step}: loss {loss.item():.4f} after {time.process_time():.0f} s of processor time", flush=True
            )


def main() -> None:
    """Train, save and measure."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("clips", type=Path, help="a folder of CMU clips as BVH; its subfolders are not read")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--steps", type=int, default=6400)
    args, rng = parser.parse_args(), np.random.default_rng(0)
    clips = sorted(args.clips.glob("*.bvh"))
    known, unknown = (
        keypoints_of([clip for clip in clips if (clip.stem.split("_")[0] in LEFT_OUT) == out], rng)
        for out in (False, True)
    )
    torch.manual_seed(0)
    network = Lifter()
    train(network, known, args.steps, rng)
    save_file({name: values.half() for name, values in network.state_dict().items()}, args.out)
    print(
        f"{len(known) // 2} clips: {errors(network, known)}\n{len(unknown) // 2} left out: {errors(network, unknown)}"
    )


if __name__ == "__main__":
    main()
