"""The files of a job's workspace."""

import mimetypes
import re
from collections.abc import Iterator
from typing import IO, Annotated

from fastapi import APIRouter, Header, HTTPException
from fastapi.responses import StreamingResponse
from scenemime_jobs.errors import NotFoundError
from scenemime_jobs.spec import job_key

from scenemime_gateway.services import Stores
from scenemime_gateway.views import FileView, RowId

_CHUNK_BYTES = 1 << 20

router = APIRouter(prefix="/v1/jobs/{id}/files", tags=["files"])


@router.get("")
def list_files(id: RowId, stores: Stores) -> list[FileView]:
    """The files that a job has written so far."""
    key = job_key(stores.jobs.get(id).id)
    return [FileView(path=name.removeprefix(f"{key}/"), size=size) for name, size in stores.files.sizes(key).items()]


@router.get(
    "/{path:path}",
    response_class=StreamingResponse,
    responses={200: {"content": {"*/*": {}}}, 206: {"description": "The range", "content": {"*/*": {}}}},
)
def download_file(
    id: RowId,
    path: str,
    stores: Stores,
    range: Annotated[str, Header(description="One range of bytes, as in `bytes=100-199`.")] = "",
    if_range: Annotated[str, Header(description="An `ETag`. If the file has changed, all of it is sent.")] = "",
) -> StreamingResponse:
    """One file, or a range of it."""
    folder = job_key(stores.jobs.get(id).id)
    if not (found := stores.files.open(f"{folder}/{path}")):
        raise NotFoundError(f"job {id} has no file {path}")
    file, size, tag = found
    headers = {"Accept-Ranges": "bytes", "ETag": f'"{tag}"', "Content-Security-Policy": "sandbox allow-scripts"}
    wanted = byte_range(range, size) if if_range in ("", headers["ETag"]) else None
    start, stop = wanted or (0, size)
    if wanted and start >= stop:
        file.close()
        raise HTTPException(416, f"the file has {size} bytes", {"Content-Range": f"bytes */{size}"})
    headers["Content-Length"] = str(stop - start)
    if wanted:
        headers["Content-Range"] = f"bytes {start}-{stop - 1}/{size}"
    media_type = mimetypes.guess_type(path)[0] or "application/octet-stream"
    return StreamingResponse(_read(file, start, stop), 206 if wanted else 200, headers, media_type)


def byte_range(header: str, size: int) -> tuple[int, int] | None:
    """The start and stop that a `Range` header asks for. None for anything but one range, which may be ignored."""
    if not (match := re.fullmatch(r"bytes=([0-9]{0,18})-([0-9]{0,18})", header)) or not any(match.groups()):
        return None
    first, last = match.groups()
    if not first:
        return max(size - int(last), 0), size
    return int(first), min(int(last) + 1, size) if last else size


def _read(file: IO[bytes], start: int, stop: int) -> Iterator[bytes]:
    with file:
        file.seek(start)
        for position in range(start, stop, _CHUNK_BYTES):
            yield file.read(min(_CHUNK_BYTES, stop - position))
