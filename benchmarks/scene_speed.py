"""How soon the mesh is ready, against Open3D fusing every frame, and how time and memory grow with a longer scan.

python -m benchmarks.scene_speed [--keep FOLDER]

The scan is rendered: a lap of 20 s at 60 fps in Stray Scanner's format, with noisy depth and drifting poses. The long
scan is ten such laps. Each run is a process of its own, and is timed from opening the recording to the written mesh.
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from benchmarks.scene_accuracy import surface_errors
from benchmarks.scene_formats import put, stray, stray_odometry
from benchmarks.scene_room import Caster, drifted, render, room, walk
from scenemime.recordings import open_recording
from scenemime.recordings.cameras import resize_intrinsics
from scenemime.scene.mesh import Mesh
from scenemime.scene.native import open3d
from scenemime.scene.stages import SceneSettings, reconstruct_scene
from scenemime.storage import save_arrays
from scenemime.workspace import ScenePaths

FPS, FRAMES, LAPS, DRIFT = 60, 1200, 10, 0.02


def every_frame(recording: Path, scene: ScenePaths, settings: SceneSettings) -> None:
    """The baseline: Open3D's voxel block grid on every frame's confident depth, with colour at the depth's size."""
    o3d = open3d()
    kinds = (o3d.core.float32, o3d.core.uint16, o3d.core.uint16)
    grid = o3d.t.geometry.VoxelBlockGrid(("tsdf", "weight", "color"), kinds, (1, 1, 3), settings.voxel, 8, 4096)
    with open_recording(recording) as scan:
        for index, rgb in scan.colour(size=scan.depth_size):
            metres, confidence = scan.depth(index)
            depth = o3d.t.geometry.Image(np.rint(1000 * metres * (confidence == 2)).astype(np.uint16))
            lens = scan.depth_intrinsics(index) + np.array([[0, 0, 0.5], [0, 0, 0.5], [0, 0, 0]])
            camera = (o3d.core.Tensor(lens), o3d.core.Tensor(np.linalg.inv(scan.cam_to_world[index])), 1000.0, 4.0, 4.0)
            blocks = grid.compute_unique_block_coordinates(depth, *camera)
            grid.integrate(blocks, depth, o3d.t.geometry.Image(rgb), *camera)
    mesh = grid.extract_triangle_mesh()
    colours = (255 * mesh.vertex.colors.numpy()).astype(np.uint8)
    Mesh(mesh.vertex.positions.numpy(), mesh.triangle.indices.numpy(), colours).save(scene.mesh)
    save_arrays(scene.cameras, cam_to_world=scan.cam_to_world)


def write_scans(short: Path, long: Path, truth: np.ndarray) -> None:
    """Render one lap, and repeat its images under poses that drift on."""
    scan = render(room(), truth, FPS, depth_size=(256, 192), colour_size=(160, 120), noise=0.003, drift=DRIFT)
    lens = resize_intrinsics(scan.intrinsics, scan.size, (960, 720))
    stray(short, replace(scan, size=(960, 720), intrinsics=lens), "libx265")
    put(long / "camera_matrix.csv", (short / "camera_matrix.csv").read_bytes())
    for kind in ("depth", "confidence"):
        (long / kind).mkdir()
        for frame in range(LAPS * FRAMES):
            (long / kind / f"{frame:06d}.png").hardlink_to(short / kind / f"{frame % FRAMES:06d}.png")
    with av.open(str(long / "rgb.mp4"), "w") as video:
        for lap in range(LAPS):
            with av.open(str(short / "rgb.mp4")) as source:
                stream = video.streams[0] if lap else video.add_stream_from_template(source.streams[0])
                for packet in (packet for packet in source.demux() if packet.size):
                    shift = int(lap * FRAMES / FPS / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    video.mux(packet)
    stray_odometry(long, np.arange(LAPS * FRAMES) / FPS, drifted(np.tile(truth, (LAPS, 1, 1)), 2 * DRIFT))


def timed(
    method: Callable[[Path, ScenePaths, SceneSettings], None], scan: Path, scene: ScenePaths
) -> tuple[float, float]:
    """Seconds, and the process's peak memory in GB."""
    open3d()
    start = time.perf_counter()
    method(scan, scene, SceneSettings())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return time.perf_counter() - start, peak


def compare(folder: Path) -> None:
    """Print the table."""
    truth, mesh = walk(np.arange(FRAMES) / FRAMES), room()
    if not (folder / "long/odometry.csv").exists():
        write_scans(folder / "short", folder / "long", truth)
    poses = truth[::10, None]
    rays = np.random.default_rng(0).uniform([-0.66, -0.5, 1], [0.66, 0.5, 1], (len(poses), 1, 300, 3))
    starts, rays = poses[..., None, :3, 3], rays @ poses[..., :3, :3].swapaxes(-1, -2)
    seen = (starts + rays * Caster(mesh.vertices, mesh.faces).hits(starts, rays)[..., None]).reshape(-1, 3)
    runs = [
        ("every frame", every_frame, "short"),
        ("scenemime", reconstruct_scene, "short"),
        ("ten laps", reconstruct_scene, "long"),
    ]
    seconds = []
    for name, method, scan in runs:
        scene = ScenePaths(folder / name)
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            took, peak = pool.apply(timed, (method, folder / scan, scene))
        cameras = np.tile(truth, (LAPS if scan == "long" else 1, 1, 1))
        print(f"{name:<12} {took:5.1f} s {peak:4.1f} GB  {surface_errors(scene, mesh, seen, cameras)}", flush=True)
        seconds.append(took)
    print(f"{seconds[0] / seconds[1]:.1f}x sooner; ten times the scan takes {seconds[2] / seconds[1]:.1f}x as long")


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--keep", type=Path, help="keep the rendered scans here, and use them again")
    with tempfile.TemporaryDirectory() as scratch:
        compare(parser.parse_args().keep or Path(scratch))


if __name__ == "__main__":
    main()
