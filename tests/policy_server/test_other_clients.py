"""Clients that share no code with ours. `.ci/robot-tools` installs them."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from google.protobuf import descriptor_pb2
from scenemime_client.v1 import policy_pb2 as pb
from scenemime_policy.server import SERVICE

from tests.policy_server.serving import PATIENCE

PROTO = Path(__file__).parents[2] / "proto/scenemime/policy/v1/policy.proto"


def output(*command, text=None):
    return subprocess.check_output(command, input=text, text=True, timeout=PATIENCE)


@pytest.fixture
def grpcurl():
    if not shutil.which("grpcurl"):
        pytest.skip("grpcurl is not on PATH; `source .ci/robot-tools` installs it")
    return lambda *arguments, text=None: output("grpcurl", *arguments, text=text)


def test_grpcurl_works_from_reflection_alone(grpcurl, address, stream, first_state):
    assert SERVICE in grpcurl("-plaintext", address, "list").split()
    assert json.loads(grpcurl("-plaintext", address, "grpc.health.v1.Health/Check")) == {"status": "SERVING"}
    state = {"sequence": 1, "qpos": first_state[0].tolist(), "qvel": first_state[1].tolist()}
    requests = json.dumps({"start": {"take": "squat"}}) + json.dumps({"state": state})
    replies = grpcurl("-plaintext", "-d", "@", address, f"{SERVICE}/Control", text=requests)
    started, step = json.loads(f"[{replies.replace('}' + chr(10) + '{', '},{')}]")
    assert started["started"]["frames"] == 61
    assert step["targets"]["rotations"] == stream.step(*first_state).targets.rotations


def test_the_committed_stubs_match_the_proto(grpcurl, tmp_path):
    grpcurl("-import-path", PROTO.parent, "-proto", PROTO.name, "-protoset-out", tmp_path / "set", "describe")
    [compiled] = descriptor_pb2.FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    committed = descriptor_pb2.FileDescriptorProto.FromString(pb.DESCRIPTOR.serialized_pb)
    for message in compiled.message_type:
        for field in message.field:
            field.ClearField("json_name")
    assert compiled.message_type == committed.message_type, "run proto/generate.sh"
    assert [method.name for method in compiled.service[0].method] == [m.name for m in committed.service[0].method]


def test_a_node_client_made_from_the_proto_works(address, stream, first_state):
    check = ["node", "-e", "require('@grpc/grpc-js'); require('@grpc/proto-loader')"]
    if not shutil.which("node") or subprocess.run(check, capture_output=True).returncode:
        pytest.skip("Node with @grpc/grpc-js is missing; `source .ci/robot-tools` installs the packages")
    started, step, refused = json.loads(
        output("node", Path(__file__).with_name("node_client.js"), PROTO, address, "squat")
    )
    assert started["started"]["frames"] == 61
    assert step["targets"]["rotations"] == stream.step(*first_state).targets.rotations
    assert (refused["refusal"]["sequence"], refused["refusal"]["reason"]) == (2, "WRONG_LENGTH")
