"""Where a recording belongs: it is a room's scan, or one phone's part of a take.

Rooms and takes are found by name and made when first named, so two operators who type the same name meet in one take.
"""

import unicodedata
from string import ascii_lowercase
from typing import Annotated

from pydantic import BaseModel, BeforeValidator
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from scenemime.capture import MAX_TAKES
from scenemime.mocap.stages import MAX_PHONES
from scenemime_jobs.errors import ConflictError
from scenemime_jobs.spec import Name
from scenemime_jobs.tables import Room, Take, Upload, new_id

MAX_ROOMS = 10_000


def _tidy(name: object) -> object:
    return " ".join(unicodedata.normalize("NFC", name).split()) if isinstance(name, str) else name


TypedName = Annotated[Name, BeforeValidator(_tidy)]
"""As a person has typed it: a phone's keyboard adds spaces and capitals, which make no other name."""


class Place(BaseModel):
    """By name. Without a take, it is the room's scan."""

    room: TypedName
    take: TypedName | None = None


def room_named(session: Session, name: str) -> Room:
    """The room of this name, which is made if there is none."""
    if room := session.scalar(select(Room).filter_by(key=name.casefold())):
        return room
    if (session.scalar(select(func.count(Room.number))) or 0) >= MAX_ROOMS:
        raise ConflictError(f"there are {MAX_ROOMS} rooms already; delete some")
    session.add(room := Room(id=new_id(), name=name, key=name.casefold(), takes=[], uploads=[]))
    return room


def take_named(room: Room, name: str) -> Take:
    """A room's take of this name, which is made if there is none."""
    if take := next((take for take in room.takes if take.key == name.casefold()), None):
        return take
    if len(room.takes) >= MAX_TAKES:
        raise ConflictError(f"a room may have {MAX_TAKES} takes at most")
    room.takes.append(take := Take(id=new_id(), name=name, key=name.casefold(), adjustment={}))
    return take


def locate(session: Session, upload: Upload, place: Place) -> None:
    """Say where an upload is meant to go."""
    room = room_named(session, place.room)
    upload.room, upload.take = room.id, take_named(room, place.take).id if place.take else None


def occupy(session: Session, upload: Upload) -> None:
    """Make room for a new upload that is located. It displaces only those that were refused."""
    others = list(session.scalars(select(Upload).filter_by(room=upload.room, take=upload.take)))
    kept = [other for other in others if other.state != "refused"]
    if kept and not upload.take:
        raise ConflictError("this room has a scan already; remove that first, or make another room")
    if len(kept) >= MAX_PHONES:
        raise ConflictError(f"a take may have {MAX_PHONES} recordings at most")
    if upload.take:
        upload.phone = min(set(ascii_lowercase) - {other.phone for other in kept})
    for other in set(others) - set(kept):
        other.room = other.take = None


def vacate(session: Session, upload: Upload) -> None:
    """Take an upload out of its place. Offsets that were given by hand may have been counted from it, and go too."""
    if upload.state == "ready" and (take := session.scalar(select(Take).filter_by(id=upload.take))):
        take.adjustment = take.adjustment | {"offsets": {}}
    upload.room = upload.take = None
