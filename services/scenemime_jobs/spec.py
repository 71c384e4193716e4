"""What a job is asked to do, and the library's stages that do it."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from scenemime import imports, pipeline
from scenemime.capture import MAX_TAKES, Capture
from scenemime.learn.options import MAX_MINUTES, TrainSettings
from scenemime.mocap.stages import MAX_PHONES
from scenemime.stage import Stage
from scenemime.workspace import Workspace

JOBS = "jobs"
"""The file store's folder of workspaces."""
NAME_PATTERN = r"^[^./\\\x00-\x1f\x7f][^/\\\x00-\x1f\x7f]*$"
"""One part of a path that is not hidden, so it cannot leave its folder."""

Id = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{32}$")]
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN, max_length=60)]
Kind = Literal["recording", "motion", "mesh"]
Phones = Annotated[dict[Name, Id], Field(min_length=2, max_length=MAX_PHONES)]


class JobSpec(BaseModel):
    """A job starts from one of `scan`, `motions` and `workspaces`."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)

    scan: Id | None = None
    """The recording of the room."""
    takes: dict[Name, Phones] = Field({}, max_length=MAX_TAKES)
    """The recordings that were filmed in it, by take and then by phone."""
    motions: dict[Name, Id] = Field({}, max_length=MAX_TAKES)
    """BVH files, by take."""
    mesh: Id | None = None
    """The room of those motions. Without it they play on a bare floor."""
    workspaces: list[Id] = Field([], max_length=MAX_TAKES)
    """Jobs that have succeeded, to train one policy on all their takes."""
    until: Literal["scene", "motion", "policy"] = "policy"
    """The last result to make."""
    minutes: float | None = Field(None, ge=0, le=MAX_MINUTES)
    """The longest that training may take."""
    recipe: Literal["finetune", "scratch", "full"] = "finetune"
    """As for `scenemime train`; so are `preset`, `style` and `seed`."""
    preset: Literal["cpu", "paper"] = "cpu"
    style: float = Field(0.0, ge=0, le=1)
    seed: int = Field(0, ge=0, le=2**32)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(map(bool, (self.scan, self.motions, self.workspaces))) != 1:
            raise ValueError("give exactly one of scan, motions and workspaces")
        if (self.takes and not self.scan) or (self.mesh and not self.motions):
            raise ValueError("takes go with a scan, and a mesh goes with motions")
        if self.scan and self.until != "scene" and not self.takes:
            raise ValueError(f"a {self.until} needs takes; for the room alone, set until to scene")
        if (self.motions and self.until == "scene") or (self.workspaces and self.until != "policy"):
            raise ValueError(f"this job makes no {self.until}")
        return self

    def uploads(self) -> list[tuple[str, Kind]]:
        """The uploads that it reads, each with what it must be."""
        recordings = [self.scan, *(upload for phones in self.takes.values() for upload in phones.values())]
        wanted: list[tuple[str | None, Kind]] = [(self.mesh, "mesh")]
        wanted += [(upload, "recording") for upload in recordings]
        wanted += [(upload, "motion") for upload in self.motions.values()]
        return [(upload, kind) for upload, kind in wanted if upload]

    def stages(self, job: str, root: Path, keys: dict[str, str]) -> list[Stage]:
        """The library's stages, on a file store whose local folder is `root`. `keys` places each upload in it."""
        workspace, paths = Workspace(root / job_key(job)), {upload: root / key for upload, key in keys.items()}
        training = TrainSettings(self.recipe, self.minutes, preset=self.preset, style=self.style, seed=self.seed)
        settings = pipeline.RunSettings(self.until, training=training)
        if self.scan:
            takes = {take: {p: paths[phones[p]] for p in sorted(phones)} for take, phones in sorted(self.takes.items())}
            return pipeline.plan(Capture(paths[self.scan], takes), workspace, settings)
        if self.motions:
            files = {take: paths[upload] for take, upload in self.motions.items()}
            return imports.plan_import(files, paths[self.mesh] if self.mesh else None, workspace, settings)
        return pipeline.plan_training([root / job_key(source) for source in self.workspaces], workspace, training)


def job_key(job: str) -> str:
    """Where a job's workspace lies in the file store."""
    return f"{JOBS}/{job}"


def prerequisites(stages: list[Stage]) -> dict[str, list[str]]:
    """By stage, the stages that write what it reads."""
    writers = {path: stage.name for stage in stages for path in stage.outputs}
    return {stage.name: sorted({writers[path] for path in stage.inputs if path in writers}) for stage in stages}
