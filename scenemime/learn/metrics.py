"""The paper's five metrics, and three more that say whether the motion is physically sound."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from scenemime.learn.rollouts import Rollout
from scenemime.rotations import from_quat, to_rotvec
from scenemime.sim.kinematics import COM, sole_points
from scenemime.sim.mujoco_sim import scene_overlaps

_PEAKS = ("peak_penetration_mm", "peak_torque_nm")


@dataclass(frozen=True)
class ClipResult:
    """What one rollout scored."""

    name: str
    kind: str
    completed: bool
    frames: int
    reward: float
    errors: dict[str, float]


def measure(rollout: Rollout, physical: bool = False) -> ClipResult:
    """Score a rollout over the frames that it reached; with `physical`, its contacts and torques too."""
    miss = rollout.links[:, :COM, :3].astype(float) - rollout.reference[: len(rollout.links)]
    errors = {
        "mpjpe_global_mm": _mean_mm(miss),
        "mpjpe_local_mm": _mean_mm(miss - miss[:, :1]),
        "velocity_error_mm": _mean_mm(np.diff(miss, axis=0)),
        "acceleration_error_mm": _mean_mm(np.diff(miss, 2, axis=0)),
    }
    if physical:
        errors |= _contact_errors(rollout) | {"peak_torque_nm": float(torques(rollout).max(initial=0))}
    return ClipResult(rollout.clip.name, rollout.take.kind, rollout.completed, len(miss), rollout.reward, errors)


def pooled(results: Sequence[ClipResult]) -> dict[str, Any]:
    """Success over clips, errors over all their frames, and the highest of each peak."""
    summary: dict[str, Any] = {"clips": len(results)}
    if results:
        summary["success"] = float(np.mean([result.completed for result in results]))
        for name in results[0].errors:
            values, frames = [result.errors[name] for result in results], [result.frames for result in results]
            summary[name] = max(values) if name in _PEAKS else float(np.average(values, weights=frames))
    return summary


def summarise(results: Sequence[ClipResult]) -> dict[str, Any]:
    """What `eval` prints: the figures over all clips, over the completed ones, by kind of motion and per clip."""
    kinds = sorted({result.kind for result in results})
    return pooled(results) | {
        "completed": pooled([result for result in results if result.completed]),
        "by_kind": {kind: pooled([result for result in results if result.kind == kind]) for kind in kinds},
        "per_clip": {r.name: {"completed": r.completed, "frames": r.frames, **r.errors} for r in results},
    }


def torques(rollout: Rollout) -> np.ndarray:
    """(2, T - 1, joints) the size of each drive's torque, spring and damper, as each control step begins and ends."""
    stiffness, damping, limit = rollout.take.world.character.drives.T[..., None]
    joints, both_ends = len(stiffness), (slice(None, -1), slice(1, None))
    if rollout.targets.shape[1] == joints:  # hinges, whose motors limit their own torque
        pulls = [(rollout.targets - rollout.qpos[end, 7:], rollout.qvel[end, 6:]) for end in both_ends]
        return np.abs([stiffness.T * error - damping.T * spin for error, spin in pulls]).clip(None, limit.T)
    rotations, targets = (from_quat(q.reshape(len(q), joints, 4)) for q in (rollout.qpos[:, 7:], rollout.targets))
    spins = rollout.qvel[:, 6:].reshape(-1, joints, 3)
    both = [
        stiffness * to_rotvec(rotations[states].swapaxes(-1, -2) @ targets) - damping * spins[states]
        for states in both_ends
    ]
    return np.linalg.norm(both, axis=-1)


def _mean_mm(vectors: np.ndarray) -> float:
    return 1000 * float(np.linalg.norm(vectors, axis=-1).mean()) if len(vectors) else 0.0


def _contact_errors(rollout: Rollout) -> dict[str, float]:
    """How deep the body lies in the scene, and how far the stillest point of a touching foot moves in a frame."""
    overlaps = scene_overlaps(rollout.take.world, rollout.qpos)
    depths, touching = overlaps.max(1), overlaps > 0
    character = rollout.take.world.character
    soles = sole_points(character, rollout.links)
    slides = np.linalg.norm(np.diff(soles[..., :2], axis=0), axis=-1).min(-1)
    planted = touching[:-1, character.feet] & touching[1:, character.feet]
    return {
        "penetration_mm": 1000 * float(depths.mean()),
        "peak_penetration_mm": 1000 * float(depths.max()),
        "foot_slide_mm": _mean_mm(slides[planted][:, None]),
    }
