"""The files of a recording, the same whether they lie in a folder or in an archive.

A name inside an archive is only ever a key. It never becomes a path on disk, so it cannot leave its folder.
"""

import lzma
import os
import re
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from scenemime.errors import InputError

MAX_FILES = 1_000_000
MAX_NESTING = 16
"""Folders within folders."""
MAX_UNPACKED_BYTES = 64 << 30
MAX_EXPANSION = 200
"""How many times larger than an archive its content may be, once that passes `MAX_READ_BYTES`."""
MAX_READ_BYTES = 256 << 20
"""Of any one file but a video."""

ARCHIVE_SUFFIXES = (".zip", ".r3d", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError)
MALFORMED = (ValueError, TypeError, IndexError, AttributeError, ArithmeticError, RecursionError)
"""What parsing raises when a file is not as its format says."""


@dataclass(frozen=True)
class Entry:
    """One file."""

    label: str
    """What a message calls it."""
    size: int
    open: Callable[[], IO[bytes]]


@dataclass(frozen=True)
class Files:
    """Files by their name: lower case, relative, with forward slashes."""

    label: str
    entries: dict[str, Entry]

    def __contains__(self, name: object) -> bool:
        return name in self.entries

    def under(self, folder: str) -> "Files":
        """The files below `folder`, which is empty or ends with a slash."""
        inside = {name.removeprefix(folder): entry for name, entry in self.entries.items() if name.startswith(folder)}
        return Files(self.label, inside)

    def matching(self, pattern: str) -> dict[str, str]:
        """The names that match a regular expression, by the text of its one group."""
        return {match[1]: match[0] for match in map(re.compile(pattern).fullmatch, self.entries) if match}

    def numbered(self, pattern: str) -> dict[int, str]:
        """The names that match a regular expression in which `#` stands for a number, in the order of that number."""
        found = self.matching(pattern.replace("#", r"([0-9]{1,18})"))
        return dict(sorted((int(number), name) for number, name in found.items()))

    def entry(self, name: str) -> Entry:
        """A file that the format requires."""
        if name not in self.entries:
            raise InputError(f"{self.label}: {name} is missing; export or copy the whole recording again")
        return self.entries[name]

    def read(self, name: str) -> bytes:
        """The content of a file."""
        entry = self.entry(name)
        if not 0 < entry.size <= MAX_READ_BYTES:
            cause = f"larger than {MAX_READ_BYTES >> 20} MB" if entry.size else "empty"
            raise InputError(f"{entry.label}: the file is {cause}")
        with self.parsing(name), entry.open() as file:
            return file.read(entry.size)

    @contextmanager
    def parsing(self, name: str) -> Iterator[None]:
        """Turn what goes wrong while making sense of a file into one message that names it."""
        label = self.entry(name).label
        try:
            yield
        except KeyError as error:
            raise InputError(f"{label}: the field {error} is missing") from None
        except _DAMAGE + MALFORMED as error:
            raise InputError(f"{label}: the file cannot be read ({error})") from None


def clean_name(name: str) -> str:
    """A relative path as `Files` spells it."""
    return "/".join(part for part in name.replace("\\", "/").lower().split("/") if part not in ("", "."))


def file_entry(path: Path) -> Entry:
    """A file on disk."""
    return Entry(str(path), path.stat().st_size, partial(_open, path))


def list_folder(folder: Path) -> Files:
    """The files of a folder."""
    return _collect(str(folder), _walk(str(folder), ""))


def list_archive(archive: Entry, resources: ExitStack) -> Files:
    """The files of a zip or tar archive. They can be read until `resources` is closed."""
    try:
        file = resources.enter_context(archive.open())
        is_zip = file.read(2) == b"PK" or archive.label.lower().endswith((".zip", ".r3d"))
        file.seek(0)
        if is_zip:
            return _collect(archive.label, _zip_members(archive, resources.enter_context(zipfile.ZipFile(file))))
        if not archive.label.lower().endswith(ARCHIVE_SUFFIXES) and not tarfile.is_tarfile(file):
            raise InputError(f"{archive.label}: not a recording; give its folder, a zip or tar archive, or a video")
        spool = Path(resources.enter_context(tempfile.TemporaryDirectory(prefix="scenemime-")))
        with tarfile.open(fileobj=file) as tar:
            return _collect(archive.label, _tar_members(archive, tar, spool))
    except (*_DAMAGE, ValueError) as error:
        cause = str(error).splitlines()[0].rstrip(":") if str(error) else type(error).__name__
        raise InputError(f"{archive.label}: the archive is truncated or damaged ({cause}); copy it again") from None


def _open(path: Path | str) -> IO[bytes]:
    return Path(path).open("rb")


def _is_junk(part: str) -> bool:
    return part.lower() == "__macosx" or (part.startswith(".") and part != "..")


def _collect(label: str, members: Iterable[tuple[str, Entry]]) -> Files:
    entries = {}
    for count, (name, entry) in enumerate(members):
        parts = clean_name(name).split("/")
        if count >= MAX_FILES or len(parts) > MAX_NESTING:
            raise InputError(f"{label}: holds more than {MAX_FILES} files or {MAX_NESTING} levels of folders")
        if ".." in parts:
            raise InputError(f"{label}: the path {name!r} leads outside the archive")
        if not any(map(_is_junk, parts)):
            entries["/".join(parts)] = entry
    return Files(label, entries)


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, Entry]]:
    """With `os.scandir`, since making a `Path` for each of a long scan's files would take seconds."""
    try:
        for found in sorted(os.scandir(folder), key=lambda found: found.name):
            if found.is_file():
                yield prefix + found.name, Entry(found.path, found.stat().st_size, partial(_open, found.path))
            elif found.is_dir() and not _is_junk(found.name):
                yield from _walk(found.path, f"{prefix}{found.name}/")
    except OSError as error:
        raise InputError(f"{folder}: the folder cannot be read ({error.strerror})") from None


def _check_unpacked(archive: Entry, total: int) -> None:
    if total > min(MAX_UNPACKED_BYTES, max(MAX_READ_BYTES, MAX_EXPANSION * archive.size)):
        raise InputError(
            f"{archive.label}: unpacks to more than {MAX_UNPACKED_BYTES >> 30} GB or {MAX_EXPANSION} times its size"
        )


def _zip_members(archive: Entry, zipped: zipfile.ZipFile) -> Iterator[tuple[str, Entry]]:
    members = [member for member in zipped.infolist() if not member.filename.endswith(("/", "\\"))]
    _check_unpacked(archive, sum(member.file_size for member in members))
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{archive.label}: the archive has a password; unpack it first")
    for member in members:
        label = f"{archive.label}/{member.filename}"
        yield member.filename, Entry(label, member.file_size, partial(zipped.open, member))


def _tar_members(archive: Entry, tar: tarfile.TarFile, spool: Path) -> Iterator[tuple[str, Entry]]:
    """A compressed tar cannot be read out of order, so its files are copied out, under numbers for names."""
    total = 0
    for number, member in enumerate(tar):
        total += member.size + tarfile.BLOCKSIZE
        _check_unpacked(archive, total)
        if member.isreg() and (content := tar.extractfile(member)):
            copy = spool / str(number)
            with copy.open("wb") as target:
                shutil.copyfileobj(content, target)
            yield member.name, Entry(f"{archive.label}/{member.name}", member.size, file_entry(copy).open)
