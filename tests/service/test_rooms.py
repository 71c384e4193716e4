"""Rooms, takes and sign-in codes, without processes."""

import socket
import time
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError
from scenemime_jobs.access import INVITATION_SECONDS, TICKET_SECONDS, Access
from scenemime_jobs.errors import ConflictError, NotFoundError
from scenemime_jobs.lan import lan_addresses
from scenemime_jobs.places import Place
from scenemime_jobs.rooms import RoomJob
from scenemime_jobs.spec import Adjustment, JobSpec
from scenemime_jobs.tables import Upload

from scenemime.errors import InputError
from scenemime.mocap.settings import CalibrationSettings, FitSettings
from tests.service.store import Store


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path)


def send(store, take=None, room="Kitchen", **more):
    upload = Upload(**{"kind": "recording", "name": "r", "state": "ready"} | more)
    return store.uploads.create(upload, Place(room=room, take=take))


def test_two_operators_who_type_the_same_name_meet_in_one_take_and_displace_nothing(store):
    first, second = send(store, "Café sit", idempotency_key="k"), send(store, "cafe\u0301  SIT ", room="kitchen ")
    assert (first.take, first.phone, second.phone) == (second.take, "a", "b")
    assert send(store, "café sit", idempotency_key="k").id == first.id
    store.uploads.refuse(second, "of no use")
    third = send(store, "café sit")
    assert [(u.id, u.phone) for u in store.rooms.get(first.room).uploads] == [(first.id, "a"), (third.id, "b")]
    send(store)
    for refused in (lambda: send(store), lambda: send(store, "walk", idempotency_key="k")):
        with pytest.raises(ConflictError):
            refused()
    assert [take.name for take in store.rooms.get(first.room).takes] == ["Café sit"]


def test_a_room_s_job_waits_for_its_uploads_starts_once_and_keeps_the_room(store):
    scan, alone, late = send(store), send(store, "alone"), send(store, "late", state="partial")
    store.rooms.add_take(scan.room, "not filmed")
    with pytest.raises(ConflictError, match="take late has not arrived"):
        store.rooms.start(scan.room, RoomJob())
    store.rooms.delete_take(scan.room, late.take)
    job = store.rooms.start(scan.room, RoomJob())
    assert (job.spec["scan"], job.spec["takes"]) == (scan.id, {"alone": {"a": alone.id}})
    assert store.rooms.start(scan.room, RoomJob(takes=["Alone"])).id == job.id
    for refused in (lambda: store.rooms.delete(scan.room), lambda: store.rooms.delete_take(scan.room, alone.take)):
        with pytest.raises(ConflictError):
            refused()
    store.jobs.cancel(job.id)
    store.rooms.delete(scan.room)
    for look, gone in ((store.jobs.get, job), (store.uploads.get, scan), (store.uploads.get, late)):
        with pytest.raises(NotFoundError):
            look(gone.id)


def test_without_a_scan_the_room_waits_for_the_people_in_its_first_take(store):
    alone = send(store, "alone")
    for until in ("scene", "motion"):
        job = store.rooms.start(alone.room, RoomJob(until=until))
        assert next(task.needs for task in job.tasks if task.name == "mesh") == ["alone/perception/a"]


def test_a_take_s_adjustment_reaches_its_stages_and_offsets_go_with_a_recording(store):
    send(store)
    first, _ = send(store, "sit"), send(store, "sit")
    with pytest.raises(InputError, match="none of its later phones"):
        store.rooms.adjust(first.room, first.take, Adjustment(offsets={"a": 1}))
    with pytest.raises(ValidationError, match="cannot be trimmed"):
        Adjustment(start_s=2, end_s=1)
    store.rooms.adjust(first.room, first.take, Adjustment(start_s=1, end_s=3, offsets={"b": -0.5}, person=1))
    job = store.rooms.start(first.room, RoomJob())
    stages = {stage.name: stage.settings for stage in JobSpec(**job.spec).stages(job.id, store.files.root, job.keys)}
    assert stages["sit/calibration"] == CalibrationSettings(offsets={"b": -0.5}, person=1)
    assert stages["sit/fit"] == FitSettings(1, 3)
    store.jobs.cancel(job.id)
    store.uploads.delete(first.id)
    assert Adjustment(**store.rooms.get(first.room).takes[0].adjustment) == Adjustment(start_s=1, end_s=3, person=1)


@given(st.text(), st.text())
def test_a_code_serves_one_purpose_under_one_token(path, other):
    access = Access("token")
    ticket, code = access.ticket(path), access.invitation("http://host").partition("code=")[2]
    assert access.is_ticket(ticket, path) and access.is_invitation(code)
    assert access.is_ticket(ticket, other) == (other == path)
    assert not any([access.is_invitation(ticket), access.is_ticket(code, path), access.is_invitation(other)])
    assert not Access("another").is_invitation(code)


def test_codes_expire(monkeypatch):
    access, now = Access("token"), time.time()
    ticket, code = access.ticket("/a"), access.invitation("http://host").partition("code=")[2]
    for later, good in ((TICKET_SECONDS + 60, [False, True]), (INVITATION_SECONDS + 60, [False, False])):
        monkeypatch.setattr("itsdangerous.TimestampSigner.get_timestamp", lambda _, later=later: int(now + later))
        assert [access.is_ticket(ticket, "/a"), access.is_invitation(code)] == good


def test_the_wifi_s_address_comes_before_those_of_containers(monkeypatch):
    have = {"lo": "127.0.0.1", "docker0": "172.17.0.1", "eth0": "10.0.0.5", "wlan0": "192.168.1.7", "off": "10.1.1.1"}
    addresses = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in have.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: addresses)
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "off") for name in have})
    assert lan_addresses() == ["192.168.1.7", "10.0.0.5", "172.17.0.1"]
