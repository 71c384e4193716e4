"""The routes of rooms and takes. Recordings enter them as uploads that name a room."""

from functools import partial

from fastapi import APIRouter, BackgroundTasks
from scenemime_jobs.places import TypedName
from scenemime_jobs.rooms import RoomJob
from scenemime_jobs.spec import Adjustment, Strict
from scenemime_jobs.tables import Room, Take

from scenemime_gateway.services import Services, Stores
from scenemime_gateway.views import NEWEST, Before, JobView, Limit, Page, RowId, UploadView, Utc, View, page

router = APIRouter(prefix="/v1/rooms", tags=["rooms"])


class Naming(Strict):
    """A name. One that differs only in letter case or spaces is the same."""

    name: TypedName


class RecordingView(UploadView):
    """An upload in a room."""

    received: int
    """Bytes."""
    moving: bool
    """Whether it is being sent or checked just now."""


class TakeView(View):
    """A take."""

    id: str
    name: str
    recordings: list[RecordingView]
    adjustment: Adjustment


class RoomView(View):
    """A room."""

    id: str
    name: str
    created: Utc
    scan: RecordingView | None
    takes: list[TakeView]


@router.post("", status_code=201)
def create_room(given: Naming, stores: Stores) -> RoomView:
    """Make a room. If one has this name, that is the reply."""
    return _room(stores, stores.rooms.create(given.name))


@router.get("")
def list_rooms(stores: Stores, before: Before = NEWEST, limit: Limit = 50) -> Page[RoomView]:
    """All rooms."""
    return page(stores.rooms.page(before, limit + 1), limit, partial(_room, stores))


@router.get("/{id}")
def get_room(id: RowId, stores: Stores) -> RoomView:
    """One room, with how far each of its recordings has arrived."""
    return _room(stores, stores.rooms.get(id))


@router.delete("/{id}", status_code=204)
def delete_room(id: RowId, stores: Stores) -> None:
    """Delete a room with its recordings, jobs and results, unless a job has not ended."""
    stores.rooms.delete(id)


@router.post("/{id}/takes", status_code=201)
def create_take(id: RowId, given: Naming, stores: Stores) -> TakeView:
    """Make a take. If the room has one of this name, that is the reply."""
    return _take(stores, *stores.rooms.add_take(id, given.name))


@router.put("/{id}/takes/{take}/adjustment")
def adjust_take(id: RowId, take: RowId, adjustment: Adjustment, stores: Stores) -> TakeView:
    """Set a take's trim, offsets and person, for the room's later jobs."""
    return _take(stores, *stores.rooms.adjust(id, take, adjustment))


@router.delete("/{id}/takes/{take}", status_code=204)
def delete_take(id: RowId, take: RowId, stores: Stores) -> None:
    """Delete a take with its recordings."""
    stores.rooms.delete_take(id, take)


@router.post("/{id}/jobs", status_code=201)
def start_room_job(id: RowId, wanted: RoomJob, stores: Stores, later: BackgroundTasks) -> JobView:
    """Queue a job on the room's recordings. If the same one is queued or running, that is the reply."""
    later.add_task(stores.call_workers)
    return JobView.of(stores.rooms.start(id, wanted))


def _room(stores: Services, room: Room) -> RoomView:
    scan = next(iter(_recordings(stores, room, None)), None)
    takes = [_take(stores, room, take) for take in room.takes]
    return RoomView(id=room.id, name=room.name, created=room.created, scan=scan, takes=takes)


def _take(stores: Services, room: Room, take: Take) -> TakeView:
    recordings = _recordings(stores, room, take.id)
    return TakeView(id=take.id, name=take.name, recordings=recordings, adjustment=Adjustment(**take.adjustment))


def _recordings(stores: Services, room: Room, take: str | None) -> list[RecordingView]:
    return [
        RecordingView(
            **UploadView.model_validate(upload).model_dump(),
            received=stores.arrivals.offset(upload),
            moving=upload.state == "partial" and stores.arrivals.moving(upload),
        )
        for upload in room.at(take)
    ]
