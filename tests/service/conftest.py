import io
import zipfile

import av
import pytest

from tests.samples import squat_bvh
from tests.service.harness import QUICK, ROOM, Service, zipped

GPS = "48.858372", "2.294481"


@pytest.fixture(scope="session")
def running(tmp_path_factory):
    """One `scenemime up` for each process of pytest, in whatever order that gets its files."""
    folder = tmp_path_factory.mktemp("service")
    with Service(folder / "data", folder / "log", workers=1, **QUICK) as service:
        yield service


@pytest.fixture
def service(running):
    yield running
    running.settle()


@pytest.fixture(scope="session")
def small_scan():
    """The example's first frames, with a position where Stray Scanner and iOS put one."""
    with zipfile.ZipFile(ROOM / "scan.zip") as scan:
        files = {name: scan.read(name) for name in scan.namelist() if not name.endswith("png") or name[-10:] < "000012"}
    files["odometry.csv"] = b"".join(files["odometry.csv"].splitlines(keepends=True)[:13])
    files["location.csv"] = f"timestamp, latitude, longitude\n0, {GPS[0]}, {GPS[1]}\n"
    with av.open(io.BytesIO(files["rgb.mp4"])) as source, av.open(video := io.BytesIO(), "w", "mov") as target:
        target.metadata["location"] = f"+{GPS[0]}+00{GPS[1]}/"
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.dts is not None:
                packet.stream = stream
                target.mux(packet)
    return zipped(files | {"rgb.mp4": video.getvalue()})


@pytest.fixture(scope="session")
def squat(running):
    """An uploaded motion."""
    return running.post("/v1/motions", content=squat_bvh(1))


@pytest.fixture(scope="session")
def imported(running, squat):
    """A job that has made a take of it."""
    return running.succeeded(running.submit(motions={"sq uat%ü": squat}, until="motion"))["id"]
