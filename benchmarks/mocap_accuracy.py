"""Accuracy of motion capture on rendered captures, beside plain triangulation with the true cameras and sync.

    python -m benchmarks.mocap_accuracy CAPTURE... --work DIR [--ablate]

A capture needs the `truth` folder of `benchmarks.make_capture`. Its workspace is DIR/<name>; finished stages are kept.
"""

import argparse
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from scenemime import pipeline
from scenemime.body.model import load_body_model
from scenemime.body.skeleton import LIMB_JOINTS
from scenemime.capture import open_capture
from scenemime.cli.terminal import echo_table
from scenemime.mocap.cameras import Cameras
from scenemime.mocap.contacts import FEET
from scenemime.mocap.score import Reference, mean_distance, score_take
from scenemime.mocap.settings import TERMS, CalibrationSettings
from scenemime.mocap.stages import calibrate_take
from scenemime.mocap.triangulation import Rays, triangulate
from scenemime.mocap.view import observe_recording
from scenemime.motion.motion import Motion
from scenemime.perception.detections import LIMBS, Detections
from scenemime.recordings import open_recording
from scenemime.recordings.cameras import transform_points
from scenemime.scene.mesh import Mesh
from scenemime.scene.surface import normals_and_areas
from scenemime.storage import load_arrays, load_json
from scenemime.workspace import TakePaths, Workspace

SHELL_FACES = 12
"""The true scene starts with the floor, the ceiling and the walls; the rest is closed boxes."""
HEADER = "take", "frames", "plain mm", "world mm", "ratio", "phones mm", "sync ms", "slide mm", "sunk mm", "verdict"
ABLATIONS = {
    "closed form": (),
    **{f"no {left_out}": tuple(term for term in TERMS if term != left_out) for left_out in TERMS},
    "all terms": TERMS,
}


def plain_triangulation(phones: dict[str, Path], take: TakePaths, truth: dict[str, np.ndarray]) -> float:
    """World error in mm of unweighted triangulation of the person's keypoints, with the true cameras and sync."""
    rays, times = [], truth["times"]
    for (name, path), offset in zip(sorted(phones.items()), (0, truth["offset_s"]), strict=True):
        found = Detections.load(take.perception(name))[Cameras.load(take.cameras(name)).sightings]
        with open_recording(path) as recording:
            view = observe_recording(recording, found).placed(truth[f"cam_{name}"][found.frames], offset)
        rays.append(Rays.at(replace(view, confidence=np.ones_like(view.confidence)), times))
    points, confidence = triangulate(rays)
    seen = confidence.min(1) > 0
    return mean_distance(points[seen][:, LIMBS], truth["joints"][seen][:, LIMB_JOINTS])


def phone_error(take: TakePaths, reference: Reference, truth: dict[str, np.ndarray]) -> float:
    """The mean distance in mm from the true positions, of the worse phone."""
    errors = []
    for name in "ab":
        cameras = Cameras.load(take.cameras(name))
        centres = transform_points(reference.to_reference, cameras.cam_to_world[:, :3, 3])
        errors.append(mean_distance(centres, truth[f"cam_{name}"][cameras.frames, :3, 3]))
    return max(errors)


def slide(motion: Motion, reference: Reference) -> float:
    """How far ankles and balls move in a frame, in mm, while the true ones move under 1 mm."""
    steps, true = (
        np.linalg.norm(np.diff(joints[:, FEET], axis=0), axis=2)
        for joints in reference.paired(motion.times, motion.joints)
    )
    return 1000 * float(steps[true < 0.001].mean())


def sunk(motion: Motion, reference: Reference) -> float:
    """In mm, the 95th percentile over frames of how deep the skin is in the true floor or furniture at most."""
    mesh = Mesh.load(reference.path.with_name("scene.ply"))
    skin = load_body_model().skin(motion.body.shape, motion.root[::3], motion.rotations[::3], slice(None, None, 3))
    skin = transform_points(reference.to_reference, skin)
    depths, low, high = -skin[..., 2].min(1), skin.min((0, 1)), skin.max((0, 1))
    for box in mesh.vertices[mesh.faces[SHELL_FACES:]].reshape(-1, 12, 3, 3):
        if ((box.max((0, 1)) > low) & (box.min((0, 1)) < high)).all():
            normals = normals_and_areas(box)[0]
            depths = np.maximum(depths, ((box[:, 0] * normals).sum(1) - skin @ normals.T).min(2).max(1))
    return 1000 * max(float(np.percentile(depths, 95)), 0.0)


def measure(phones: dict[str, Path], take: TakePaths, reference: Reference) -> list[str]:
    """One row of the table, without its name."""
    truth, motion, result = load_arrays(reference.path), Motion.load(take.motion), score_take(take, reference)
    plain, error = plain_triangulation(phones, take, truth), result["world_error_mm"]
    sync = 1000 * abs(Cameras.load(take.cameras("b")).offset_s - truth["offset_s"])
    figures = plain, error, plain / error, phone_error(take, reference, truth), sync, slide(motion, reference)
    verdict = load_json(take.quality)["verdict"]
    return [str(result["frames"]), *(f"{x:.1f}" for x in (*figures, sunk(motion, reference))), verdict]


def ablate(phones: dict[str, Path], workspace: Workspace, take: TakePaths, reference: Reference) -> list[str]:
    """The phones' error with each of `ABLATIONS`."""
    truth, offsets, errors = load_arrays(reference.path), {"b": Cameras.load(take.cameras("b")).offset_s}, []
    with tempfile.TemporaryDirectory() as scratch:
        copy = TakePaths(Path(shutil.copytree(take.root, Path(scratch) / take.name)))
        for terms in ABLATIONS.values():
            calibrate_take(phones, workspace.scene, copy, CalibrationSettings(terms=terms, offsets=offsets))
            errors.append(f"{phone_error(copy, reference, truth):.1f}")
    return errors


def main() -> None:
    """Print the table."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("captures", type=Path, nargs="+")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--ablate", action="store_true", help="print the phones' error in mm without each term instead")
    args = parser.parse_args()
    rows = [["take", *ABLATIONS] if args.ablate else list(HEADER)]
    for folder in args.captures:
        workspace = Workspace(args.work / folder.name)
        for name, cause in pipeline.run(folder, workspace.root, pipeline.RunSettings(until="motion")).items():
            print(f"{folder.name}/{name} was refused: {cause}")
        with open_capture(folder) as capture:
            for take in workspace.takes():
                phones, truth = capture.takes[take.name], Reference.load(folder / f"truth/{take.name}.npz", workspace)
                cells = ablate(phones, workspace, take, truth) if args.ablate else measure(phones, take, truth)
                rows.append([f"{folder.name}/{take.name}", *cells])
    echo_table(rows)


if __name__ == "__main__":
    main()
