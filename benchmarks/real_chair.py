"""A real sitting clip on a really scanned chair: scan, place, train, and see where the humanoid's weight goes.

Usage: python -m benchmarks.real_chair SCAN SITTING.bvh --seat X Y -o WORKSPACE
"""

import argparse
import time
from pathlib import Path

import mujoco
import numpy as np

from scenemime import pipeline
from scenemime.imports import import_motions
from scenemime.learn.evaluation import evaluate
from scenemime.learn.options import TrainSettings
from scenemime.learn.policy import Policy
from scenemime.learn.recipes import train
from scenemime.learn.rollouts import Rollout, play
from scenemime.motion.importing import ImportSettings, read_landmarks
from scenemime.rotations import Z, about
from scenemime.scene.heightmap import HeightMap
from scenemime.sim.mujoco_sim import compile_world
from scenemime.tasks.takes import clips_of, load_takes
from scenemime.tasks.tracking import Library
from scenemime.workspace import Workspace


def placement(bvh: Path, ground: HeightMap, seat: np.ndarray) -> ImportSettings:
    """Put the clip's seated hips on `seat` (2,), facing away from the chair's back."""
    around = np.stack(np.meshgrid(*[np.arange(-0.4, 0.4, 0.02)] * 2), -1).reshape(-1, 2)
    back = around[ground.at(seat + around) > ground.at(seat) + 0.35].mean(0)
    source = read_landmarks(bvh, ImportSettings())
    hips = source.middle("hip")
    seated = hips[:, 2] < hips[:, 2].min() + 0.05
    left = source.leftward("hip")[seated].mean(0)
    turn = np.arctan2(-back[1], -back[0]) - np.arctan2(-left[0], left[1])
    return ImportSettings(turn=turn, shift=tuple(seat - (about(Z, turn) @ np.median(hips[seated], axis=0))[:2]))


def weight_on_furniture(rollout: Rollout) -> np.ndarray:
    """(T - 1,) the upward force of everything but the floor, as a share of the body's weight."""
    model = compile_world(rollout.take.world, rollout.substeps)
    model, shares, force = model.__copy__(), np.zeros(len(rollout.targets)), np.zeros(6)
    data = mujoco.MjData(model)
    for frame, targets in enumerate(rollout.targets):
        data.qpos, data.qvel, model.qpos_spring[7:] = rollout.qpos[frame], rollout.qvel[frame], targets
        mujoco.mj_forward(model, data)
        for index, contact in enumerate(data.contact):
            if mujoco.mjtGeom.mjGEOM_MESH.value in model.geom_type[contact.geom]:
                mujoco.mj_contactForce(model, data, index, force)
                shares[frame] -= force[:3] @ contact.frame.reshape(3, 3)[:, 2] / (9.81 * rollout.take.motion.body.mass)
    return shares


def main() -> None:
    """Print the figures before and after training."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scan", type=Path)
    parser.add_argument("bvh", type=Path)
    parser.add_argument("--seat", type=float, nargs=2, required=True, help="the middle of the seat, in the workspace")
    parser.add_argument("--minutes", type=float, default=2.0)
    parser.add_argument("-o", "--output", type=Path, required=True)
    args = parser.parse_args()
    workspace, seat = Workspace(args.output), np.array(args.seat)
    pipeline.scan(args.scan, workspace.root)
    ground = HeightMap.load(workspace.scene.heightmap)
    import_motions([args.bvh], workspace.root, settings=placement(args.bvh, ground, seat))
    print(f"the height map has the seat at {ground.at(seat):.3f} m")
    started = time.perf_counter()
    train([workspace.root], workspace.policy, TrainSettings(minutes=args.minutes))
    print(f"trained for {time.perf_counter() - started:.0f} s")
    library = Library.of(load_takes([workspace.root]))
    for name, policy in (("shipped", "pretrained"), ("fine-tuned", workspace.policy)):
        metrics = evaluate(policy, [workspace.root])
        (whole,) = play(Policy.load(policy).agent.act, library, clips_of(library.takes, None))
        shares = weight_on_furniture(whole)
        seated = shares[whole.take.motion.contacts[: len(shares), 0]]
        print(
            f"{name}: {metrics['success']:.0%} of {metrics['clips']} clips at {metrics['mpjpe_global_mm']:.1f} mm; "
            f"whole take completed: {whole.completed}; the seat carries {np.median(seated):.0%} of the weight"
        )


if __name__ == "__main__":
    main()
