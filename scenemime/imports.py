"""The stages that make takes of motion files. Cheap to import and to plan."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from scenemime.errors import InputError
from scenemime.pipeline import RunSettings, execute, mesh_stages, result_stages
from scenemime.progress import Progress, portion, silent
from scenemime.stage import Stage
from scenemime.storage import exclusive
from scenemime.workspace import Workspace

if TYPE_CHECKING:
    from scenemime.motion.importing import ImportSettings


def import_motions(
    files: Sequence[Path],
    output: Path,
    mesh: Path | None = None,
    settings: "ImportSettings | None" = None,
    progress: Progress = silent,
) -> list[str]:
    """Make takes of BVH files, in `mesh` or else in the scene that the workspace has. Returns the takes' names.

    Nothing is written unless every file can be read.
    """
    from scenemime.motion.importing import ImportSettings, read_landmarks, write_take

    workspace, sources = Workspace(output), {}
    for path in files:
        if path.stem in sources or path.stem.startswith("."):
            raise InputError(f"{path}: takes are named by their file, and this name is hidden or given twice")
        progress(0.0, f"reading {path.name}")
        sources[path.stem] = read_landmarks(path, settings or ImportSettings())
    if filmed := [name for name in sources if workspace.take(name).quality.exists()]:
        raise InputError(f"{output}: it has a filmed take named {filmed[0]}; rename the file")
    with exclusive(output):
        if mesh:
            execute(mesh_stages(mesh, workspace), workspace, portion(progress, 0, 0.5))
        for done, (name, source) in enumerate(sources.items()):
            part = portion(progress, 0.5 + done / len(sources) / 2, 1)
            part(0.0, f"retargeting {name}")
            write_take(source, workspace.take(name), workspace.scene, part)
    return list(sources)


def plan_import(files: dict[str, Path], mesh: Path | None, workspace: Workspace, settings: RunSettings) -> list[Stage]:
    """The stages from BVH files, by take, and perhaps a mesh of their room, to motions or on to a policy."""
    stages = mesh_stages(mesh, workspace) if mesh else []
    for name, file in files.items():
        work, inputs = partial(_import, file, workspace, name), (file, workspace.scene.heightmap)
        stages.append(Stage(f"{name}/import", work, inputs, (workspace.take(name).motion,), take=name))
    if settings.until == "policy":
        stages += result_stages({name: {} for name in files}, workspace, settings)
    return stages


def _import(file: Path, workspace: Workspace, take: str, progress: Progress) -> None:
    from scenemime.motion.importing import ImportSettings, read_landmarks, write_take

    write_take(read_landmarks(file, ImportSettings()), workspace.take(take), workspace.scene, progress)
