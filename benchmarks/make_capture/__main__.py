"""Render a two-phone capture with ground truth, in Stray Scanner's format.

    python -m benchmarks.make_capture --seed 100 --motion walk,sit --clips MOCAP --out DIR

The seed fixes the room, the body, the clothes, the camera paths and every sensor error. --motion is a comma-separated
list of PRESET, NAME=PRESET or NAME=CLIP:START:SECONDS[:PROP], where PROP is stool, chair or blocks. The takes of one
call share one room and one scan. A seat goes under a take's last pose, so end the take seated; check with --preview.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import trimesh
from numpy.random import Generator

from benchmarks.make_capture.body import Body, Motion, Named
from benchmarks.make_capture.motion import MOTIONS, make_motion, place_bystander, place_motions
from benchmarks.make_capture.paths import SCAN_FPS, SCAN_FRAMES, HandHeld, scan_path, take_paths
from benchmarks.make_capture.phone import MAX_RANGE, Phone, expose, record
from benchmarks.make_capture.renderer import Cast, H, Renderer, W
from benchmarks.make_capture.room import Room

FPS = 30
PHONES = "ab"


def contact_report(body: Body, motion: Motion, room: Room) -> dict[str, float]:
    """How well the rendered body meets the scene, in mm."""
    inside, gap = [], []
    near = [b for b in room.boxes if np.abs(b.centre[:2]).max() < 2.6]
    for t in np.arange(0, motion.duration, 0.1):
        v = body.skin(motion.at(t))
        d = np.min([v[:, 2]] + [b.distance(v) for b in near], 0)
        inside.append(max(-d.min(), 0))
        gap.append(max(d[np.concatenate(list(body.soles.values()))].min(), 0))
    return {"penetration_max": round(1000 * max(inside), 1), "foot_gap_max": round(1000 * max(gap), 1)}


def preview(file: Path, renderer: Renderer, path: HandHeld, times: np.ndarray, cast: Cast) -> None:
    """Write a contact sheet."""
    phone = Phone(np.random.default_rng(0))
    tiles = [
        cv2.resize(
            phone.colour(expose(renderer, phone.K, path, cast, t)[0], 1.0), (480, 360), interpolation=cv2.INTER_AREA
        )
        for t in times
    ]
    cv2.imwrite(str(file), np.vstack([np.hstack(tiles[k : k + 4]) for k in range(0, len(tiles), 4)])[..., ::-1])


def stream(args: argparse.Namespace, purpose: str) -> Generator:
    """One independent stream of random numbers for each purpose."""
    return np.random.default_rng([args.seed, *purpose.encode()])


def write_scan(args: argparse.Namespace, renderer: Renderer, room: Room, path: HandHeld) -> Named:
    """Write the scan and the true scene; return what every take's truth says of the scan."""
    seen = []

    def collect(K: np.ndarray, cam: np.ndarray, z: np.ndarray) -> None:
        y, x = np.mgrid[2:H:5, 2:W:5].reshape(2, -1)
        points = (np.c_[x, y, np.ones(len(x))] @ np.linalg.inv(K).T * z[y, x, None])[z[y, x] < MAX_RANGE]
        seen.append((points @ cam[:3, :3].T + cam[:3, 3]).astype("f4"))

    times, truth = np.arange(SCAN_FRAMES) / SCAN_FPS, args.out / "truth"
    truth.mkdir(exist_ok=True)
    cams, to_room = record(args.out / "scan", stream(args, "scan"), renderer, path, times, SCAN_FPS, {}, collect)
    room.mesh().export(truth / "scene.ply")
    points = np.vstack(seen)
    cells = np.floor((points + 10.02) / 0.05).astype("i8") @ [1, 1 << 10, 1 << 20]
    trimesh.PointCloud(points[np.unique(cells, return_index=True)[1]]).export(truth / "scene_seen.ply")
    return {"scan_cams": cams, "scan_to_room": to_room}


def write_take(
    args: argparse.Namespace, name: str, renderer: Renderer, paths: list[HandHeld], cast: Cast
) -> dict[str, Any]:
    """Write both phones' recordings of the first of the cast; return the truth."""
    (body, motion), rng = next(iter(cast.items())), stream(args, "sync " + name)
    offset = rng.choice([-1, 1]) * (rng.integers(8, 22) + rng.uniform(0.25, 0.75)) / FPS
    spans = (0.0, motion.duration, FPS), (offset, motion.duration + rng.uniform(-0.2, 0.2), args.rate_b)
    truth: dict[str, Any] = {"offset_s": offset, "height": body.height}
    for phone, path, (start, end, fps), suffix in zip(PHONES, paths, spans, ("", "_b"), strict=True):
        times = start + np.arange(round((end - start) * fps)) / fps
        dropped = np.convolve(rng.random(len(times)) < args.drop / 2, [1, 1])[: len(times)] > 0
        times = times[np.r_[True, ~dropped[1:]]]
        folder, errors = args.out / "takes" / name / phone, stream(args, f"{name} {phone}")
        truth[f"cam_{phone}"], truth[f"{phone}_to_room"] = record(folder, errors, renderer, path, times, fps, cast)
        truth[f"times{suffix}"], truth[f"joints{suffix}"] = times, body.smpl_joints(motion.at(times))
    return truth


def arguments() -> argparse.Namespace:
    """The command line."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--motion", default="walk,sit", help="presets: " + ", ".join(MOTIONS))
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--clips", type=Path, required=True, help="a folder of CMU clips as BVH, in metres, Y up")
    parser.add_argument("--portrait", action="store_true", help="hold the phones upright: frames are stored sideways")
    parser.add_argument("--bystander", metavar="CLIP:START", help="a second person, who walks through the picture")
    parser.add_argument("--drop", type=float, default=0.0, help="the share of frames that is dropped, in pairs")
    parser.add_argument("--rate-b", type=int, default=FPS, help="phone b's frames a second")
    parser.add_argument("--preview", action="store_true", help="write contact sheets only")
    args = parser.parse_args()
    args.motion = {item.split("=")[0]: item.split("=")[-1] for item in args.motion.split(",")}
    if unknown := {preset for preset in args.motion.values() if preset not in MOTIONS and preset.count(":") < 2}:
        parser.error(f"unknown motion {sorted(unknown)}")
    return args


def main() -> None:
    """Render."""
    args = arguments()
    body, *others = (Body(stream(args, name)) for name in ["body", *["bystander"] * bool(args.bystander)])
    motions = {name: make_motion(body, args.clips, preset) for name, preset in args.motion.items()}
    motions = place_motions(stream(args, "layout"), body, motions)
    room = Room(stream(args, "room"), [box for motion in motions.values() for box in motion.props])
    renderer, sweep = Renderer(stream(args, "light"), room, [body, *others]), scan_path(stream(args, "sweep"), room)
    print(json.dumps({name: contact_report(body, motion, room) for name, motion in motions.items()}), flush=True)
    args.out.mkdir(parents=True, exist_ok=True)
    takes = {}
    for name, motion in motions.items():
        paths, cast = take_paths(stream(args, "paths " + name), room, body, motion, args.portrait), {body: motion}
        for other in others:
            walk, eyes = (
                make_motion(other, args.clips, f"{args.bystander}:{motion.duration}"),
                [p.eye(motion.times) for p in paths],
            )
            cast[other] = place_bystander(stream(args, "bystander " + name), walk, motion, eyes, room.clearance)
        takes[name] = paths, cast
    if args.preview:
        preview(args.out / "scan.png", renderer, sweep, np.arange(0, SCAN_FRAMES, 10) / SCAN_FPS, {})
        for name, (paths, cast) in takes.items():
            for phone, path in zip(PHONES, paths, strict=True):
                preview(args.out / f"{name}_{phone}.png", renderer, path, np.linspace(0, cast[body].duration, 8), cast)
        return
    scan = write_scan(args, renderer, room, sweep)
    for name, (paths, cast) in takes.items():
        truth = write_take(args, name, renderer, paths, cast)
        np.savez_compressed(args.out / "truth" / f"{name}.npz", **truth, **scan)
        print(f"{name}: {len(truth['times'])} + {len(truth['times_b'])} frames", flush=True)


if __name__ == "__main__":
    main()
