"""Servers for the tests, and a bare stream to talk to them."""

import asyncio
import os
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from queue import SimpleQueue

import grpc
import numpy as np
import pytest
import torch
from scenemime_client.v1 import policy_pb2 as pb
from scenemime_client.v1.policy_pb2_grpc import PolicyServiceStub
from scenemime_policy.server import serving
from scenemime_policy.settings import ServerSettings
from scenemime_policy.sources import Watched

from scenemime.learn.networks import Agent
from scenemime.learn.policy import Policy
from scenemime.learn.settings import NetworkSettings, TransformerSettings
from scenemime.sim.character import Humanoid
from scenemime.tasks.observations import OBSERVATIONS

SCENEMIME = str(Path(sys.executable).with_name("scenemime"))
PATIENCE = 120


def save_policy(folder, body, seed=0, actor=TransformerSettings(32, 2, 4, 64)):  # noqa: B008
    """A policy with random weights, whose actions are large enough to tell apart."""
    torch.manual_seed(seed)
    agent = Agent(NetworkSettings(actor, (8,)))
    with torch.no_grad():
        (agent.actor.head if isinstance(actor, TransformerSettings) else agent.actor.rest[-1]).weight.mul_(100)
    Policy(agent, {}).save(folder, Humanoid(body))
    assert np.abs(agent.act(np.ones((1, OBSERVATIONS), np.float32))).max() > 0.01
    return agent


@contextmanager
def in_thread(folder, **settings):
    """The address of a server that watches `folder`."""
    started = Future()

    async def run():
        stop = asyncio.Event()
        async with serving(Watched(folder), ServerSettings(**{"port": 0, **settings})) as address:
            started.set_result((address, asyncio.get_running_loop(), stop))
            await stop.wait()

    thread = threading.Thread(target=lambda: asyncio.run(run()), daemon=True)
    thread.start()
    address, loop, stop = started.result(PATIENCE)
    try:
        yield address
    finally:
        loop.call_soon_threadsafe(stop.set)
        thread.join()


def environment(**more):
    return {name: value for name, value in os.environ.items() if not name.startswith("SCENEMIME_T")} | more


@contextmanager
def in_process(*arguments, port=0, **variables):
    """The address and the process of `scenemime serve`."""
    command = [SCENEMIME, "serve", *map(str, arguments), "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment(**variables)) as process:
        try:
            yield process.stdout.readline().removeprefix("serving on ").strip(), process
        finally:
            process.kill()


def scenemime(*arguments, **variables):
    command = [SCENEMIME, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, env=environment(**variables), timeout=PATIENCE)


class RawStream:
    """A control stream without the client's care."""

    def __init__(self, address):
        self._channel, self._requests = grpc.insecure_channel(address), SimpleQueue()
        self.call = PolicyServiceStub(self._channel).Control(iter(self._requests.get, None), timeout=PATIENCE)
        self.sequence = 0

    def send(self, **kind):
        self._requests.put(pb.ControlRequest(**kind))

    def ask(self, **kind):
        self.send(**kind)
        return next(self.call)

    def start(self, take="squat", **fields):
        return self.ask(start=pb.Start(take=take, **fields)).started

    def step(self, qpos, qvel, frame=0):
        self.sequence += 1
        return self.ask(state=pb.State(sequence=self.sequence, frame=frame, qpos=qpos, qvel=qvel))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._requests.put(None)
        self._channel.close()


@contextmanager
def ends_with(code, words):
    with pytest.raises(grpc.RpcError) as caught:
        yield
    assert caught.value.code().name == code
    assert words in caught.value.details()


def eventually(attempt):
    """The first true result of `attempt`."""
    deadline = time.monotonic() + PATIENCE
    while not (result := attempt()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result
