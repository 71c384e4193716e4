"""A capture: the scan of a room, and the phones' recordings of each take. Cheap to import."""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from scenemime.errors import InputError

MAX_TAKES = 1000
ONLY_PHONE = "a"
"""The name of the phone of a take that is one recording."""
_LAYOUT = "a capture holds `takes/<take>/<phone>` and usually a `scan`, each a recording's folder or archive"


@dataclass(frozen=True)
class Capture:
    """Where the recordings are."""

    scan: Path | None
    """Without one, the room is built from the background of the first take by name."""
    takes: dict[str, dict[str, Path]]
    """By take, then by phone."""


@contextmanager
def open_capture(path: Path) -> Iterator[Capture]:
    """Find the recordings in a capture's folder, or in an archive of it, which stays unpacked inside the block.

    One recording alone is a capture of one take, without a scan.
    """
    from scenemime.recordings.video import VIDEO_SUFFIXES

    if path.is_dir():
        yield _find(path, path)
    elif path.is_file() and path.suffix.lower() in (".r3d", *VIDEO_SUFFIXES):
        yield _alone(path)
    elif path.is_file():
        with tempfile.TemporaryDirectory(prefix="scenemime-") as scratch:
            _unpack(path, Path(scratch))
            yield _find(Path(scratch), path)
    else:
        raise InputError(f"{path}: no such file or folder")


def _find(folder: Path, label: Path) -> Capture:
    entries = {name.lower(): path for name, path in _recordings(folder).items()}
    if (folder / "data.jsonl").is_file() and any(name.startswith("seq") for name in entries):
        # EmbodMocap's layout: the scan itself, with a folder per take inside
        sequences = {name: _recordings(path) for name, path in entries.items() if name.startswith("seq")}
        takes = {name: _embodmocap_phones(found) for name, found in sequences.items()}
        return _checked(Capture(folder, takes), label)
    if _is_recording(folder) and not entries.keys() & {"scan", "takes"}:
        return _alone(label)
    if (
        len(entries) == 1
        and not entries.keys() & {"scan", "takes"}
        and (inner := next(iter(entries.values()))).is_dir()
    ):
        return _find(inner, label)
    folders = _recordings(entries["takes"]) if "takes" in entries else {}
    takes = {name: {ONLY_PHONE: path} if _is_recording(path) else _recordings(path) for name, path in folders.items()}
    return _checked(Capture(entries.get("scan"), takes), label)


def _alone(recording: Path) -> Capture:
    return Capture(None, {recording.resolve().name.lstrip(".").split(".")[0] or "take": {ONLY_PHONE: recording}})


def _is_recording(path: Path) -> bool:
    from scenemime.recordings.formats import FORMATS

    markers = re.compile("|".join(f"(?:{known.marker})" for known in FORMATS) + r"|metadata\.json")
    return path.is_file() or any(markers.fullmatch(file.name.lower()) for file in path.iterdir())


def _checked(capture: Capture, label: Path) -> Capture:
    if not 0 < len(capture.takes) <= MAX_TAKES:
        raise InputError(f"{label}: it has {len(capture.takes)} takes, and needs from 1 to {MAX_TAKES}; {_LAYOUT}")
    return capture


def _embodmocap_phones(found: dict[str, Path]) -> dict[str, Path]:
    renamed = {name: path for name, path in found.items() if name.startswith("raw")}
    return renamed or {name: path for name, path in found.items() if name.startswith("recording_")}


def _recordings(folder: Path) -> dict[str, Path]:
    """The folders, archives and videos in a folder, by their name without its ending."""
    from scenemime.recordings.files import ARCHIVE_SUFFIXES
    from scenemime.recordings.video import VIDEO_SUFFIXES

    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder; {_LAYOUT}")
    found: dict[str, Path] = {}
    for path in sorted(folder.glob("[!.]*")):
        endings = [""] if path.is_dir() else [*ARCHIVE_SUFFIXES, *VIDEO_SUFFIXES, *[""] * (not path.suffix)]
        if path.name == "__MACOSX" or not (matched := [end for end in endings if path.name.lower().endswith(end)]):
            continue
        name = path.name[: len(path.name) - max(map(len, matched))]
        if name in found and not found[name].is_dir():  # a folder wins over the archive it was unpacked from
            raise InputError(f"{folder}: both {found[name].name} and {path.name} could be `{name}`; keep one")
        found.setdefault(name, path)
    return found


def _unpack(archive: Path, folder: Path) -> None:
    from scenemime.recordings.files import file_entry, list_archive

    with ExitStack() as resources:
        files = list_archive(file_entry(archive), resources)
        for name, entry in files.entries.items():
            spelled = entry.label.removeprefix(str(archive)).replace("\\", "/").split("/")
            target = folder.joinpath(*spelled)
            target.parent.mkdir(parents=True, exist_ok=True)
            with files.parsing(name), entry.open() as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
