#!/usr/bin/env bash
# Regenerates the Python stubs. Stubs refuse to load under libraries older than their generator, so this pins the
# oldest release that the client supports: keep it equal to the floors in services/client/pyproject.toml.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(mktemp -d)
trap 'rm -rf "$tools"' EXIT
python3 -m pip install --quiet --target "$tools" grpcio-tools==1.66.2 grpcio==1.66.2
PYTHONPATH=$tools python3 -m grpc_tools.protoc -Iscenemime_client/v1=proto/scenemime/policy/v1 \
    --{python,pyi,grpc_python}_out=services/client proto/scenemime/policy/v1/policy.proto
