"""Finds out which app wrote a recording, and where in its folder or archive it lies."""

import re
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from scenemime.errors import InputError
from scenemime.recordings import scanner_app, stray
from scenemime.recordings.files import ARCHIVE_SUFFIXES, Files, file_entry, list_archive, list_folder
from scenemime.recordings.recording import Contents, Recording, assemble

MAX_ARCHIVE_NESTING = 2
"""A `.r3d` in a zip is two."""


@dataclass(frozen=True)
class Format:
    """One app's way of storing a recording."""

    name: str
    app: str
    marker: str
    """A regular expression for the name of a file that only this format has."""
    read: Callable[[Files], Contents]


FORMATS = (
    Format("stray", "Stray Scanner", r"odometry\.csv|camera_matrix\.csv", stray.read),
    Format("3dscanner", "3D Scanner App", r"frame_\d+\.json", scanner_app.read),
)


def open_recording(path: Path | str) -> Recording:
    """Open a recording of any known app: its folder or an archive of it, with or without folders around it."""
    path = Path(path)
    if not (path.is_dir() or path.is_file()):
        raise InputError(f"{path}: no such file or folder")
    if path.is_file() and not path.stat().st_size:
        raise InputError(f"{path}: the file is empty")
    with ExitStack() as resources, np.errstate(all="ignore"):
        files = list_folder(path) if path.is_dir() else list_archive(file_entry(path), resources)
        found, files = _locate(files, resources, MAX_ARCHIVE_NESTING - path.is_file())
        kept = ExitStack()
        recording = assemble(path, found.name, found.read(files), kept)
        kept.push(resources.pop_all())
        return recording


def _locate(files: Files, resources: ExitStack, archives_left: int) -> tuple[Format, Files]:
    """The format of the outermost recording, and its files."""
    if not files.entries:
        raise InputError(f"{files.label}: it is empty")
    roots: dict[str, Format] = {}
    for candidate in FORMATS:
        for match in map(re.compile(f"(.*/)?(?:{candidate.marker})").fullmatch, files.entries):
            if match:
                roots.setdefault(match[1] or "", candidate)
    places = sorted(root for root in roots if not any(root != other and root.startswith(other) for other in roots))
    places = places or [name for name in files.entries if name.endswith(ARCHIVE_SUFFIXES)]
    if not places:
        apps = ", ".join(candidate.app for candidate in FORMATS)
        raise InputError(f"{files.label}: not a recording of a known app ({apps})")
    if len(places) > 1:
        raise InputError(
            f"{files.label}: holds {len(places)} recordings, such as {places[0]} and {places[1]}; give one"
        )
    if places[0] in roots:
        return roots[places[0]], files.under(places[0])
    if not archives_left:
        raise InputError(f"{files.label}: archives are nested more than {MAX_ARCHIVE_NESTING} deep; unpack it first")
    return _locate(list_archive(files.entries[places[0]], resources), resources, archives_left - 1)
