"""`serve` and `drive`, as users run them."""

import json
import shutil
import signal
import subprocess

import grpc
import numpy as np
import psutil
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from scenemime_client import Client, PolicyError

from tests.policy_server.serving import PATIENCE, RawStream, ends_with, in_process, in_thread, scenemime

TOKEN = "open sesame"


@pytest.fixture(scope="module")
def server(room):
    with in_process("pretrained", room.root, SCENEMIME_TOKEN=TOKEN) as (address, process):
        yield address, process
        process.send_signal(signal.SIGTERM)
        assert process.wait(PATIENCE) == 0


def one_message(result):
    assert result.returncode != 0
    assert result.stdout == ""
    [line] = result.stderr.splitlines()
    return line


def drive(address, take, **variables):
    result = scenemime("drive", address, "--take", take, "--json", "--deadline-ms", 60_000, **variables)
    return json.loads(result.stdout)


def test_drive_completes_a_take_with_the_shipped_policy(server):
    result = drive(server[0], "squat", SCENEMIME_TOKEN=TOKEN)
    assert (result["success"], result["steps"], result["fallback_steps"]) == (True, 60, 0)
    assert 0 < result["p50_ms"] <= result["p99_ms"]
    assert result["mpjpe_global_mm"] < 150


def test_drive_reports_a_fall(address):
    result = drive(address, "squat")
    assert result["success"] is False
    assert result["steps"] < 60


def test_the_server_loads_no_torch(server):
    libraries = [region.path for region in psutil.Process(server[1].pid).memory_maps()]
    assert any("onnxruntime" in path for path in libraries)
    assert not any("libtorch" in path for path in libraries)


def test_every_call_but_the_health_check_needs_the_token(server):
    address = server[0]
    for token in ("", "open sesam", TOKEN + "e"):
        with Client(address, token) as client:
            for call in (client.policies, client.describe_policy, lambda: client.act(np.zeros(1))):
                with pytest.raises(PolicyError, match="token is missing or wrong"):
                    call()
    with RawStream(address) as stream, ends_with("UNAUTHENTICATED", "token"):
        stream.start()
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert reply.status == reply.SERVING


def test_drive_names_what_is_wrong(server, room):
    assert "token" in one_message(scenemime("drive", server[0], "--take", "squat"))
    assert "it has squat, turned" in one_message(scenemime("drive", server[0], "--take", "x", SCENEMIME_TOKEN=TOKEN))
    with in_thread(room.root.parent) as stopped:
        pass
    assert "no policy server answers" in one_message(scenemime("drive", stopped, "--take", "squat"))


def test_serve_names_what_is_wrong(server, room, tmp_path):
    port = server[0].rpartition(":")[2]
    assert "in use" in one_message(scenemime("serve", room.policy, room.root, "--port", port))
    assert "set SCENEMIME_TOKEN" in one_message(scenemime("serve", room.policy, room.root, "--host", "0.0.0.0"))
    assert "not a policy" in one_message(scenemime("serve", tmp_path, room.root))
    assert "no takes" in one_message(scenemime("serve", room.policy, tmp_path, "--port", 0))


def test_tls(room, tmp_path):
    if not shutil.which("openssl"):
        pytest.skip("openssl makes the certificate")
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*request.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    with in_process("--watch", room.root.parent, "--tls-cert", certificate, "--tls-key", key) as (address, _):
        assert drive(address, "turned", SCENEMIME_TLS_CA=str(certificate))["policy"] == "room"
        for tls in (False, True):
            with Client(address, tls=tls) as client, pytest.raises(PolicyError, match="no policy server answers"):
                client.policies()
