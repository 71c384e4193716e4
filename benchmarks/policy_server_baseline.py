"""The baseline of `policy_server.py`: a policy in eager torch behind websocket and msgpack, as openpi serves.

Metadata goes first, each request is one call of the network, and each reply has its timing. Robots send it a ready
observation and get the raw action, so it has less to do than the policy server.
"""

import asyncio
import sys
import time
from contextlib import suppress
from typing import Any

import msgpack
import numpy as np
import uvloop
from websockets.asyncio.server import ServerConnection, serve
from websockets.exceptions import ConnectionClosed


def pack(content: dict[str, Any]) -> bytes:
    """A message that may hold arrays."""
    return msgpack.packb(content, default=lambda a: {"data": a.tobytes(), "dtype": a.dtype.str, "shape": a.shape})


def unpack(message: Any) -> dict[str, Any]:
    """The inverse of `pack`."""
    return msgpack.unpackb(
        message,
        object_hook=lambda o: np.frombuffer(o["data"], o["dtype"]).reshape(o["shape"]).copy() if "dtype" in o else o,
    )


async def main(policy: str) -> None:
    """Serve on a free loopback port until killed."""
    import torch

    from scenemime.learn.policy import Policy

    torch.set_num_threads(1)
    agent = Policy.load(policy).agent

    async def handle(socket: ServerConnection) -> None:
        with suppress(ConnectionClosed):
            await socket.send(pack({"policy": policy}))
            async for message in socket:
                observation, started = unpack(message)["observation"], time.monotonic()
                with torch.inference_mode():
                    action = agent(torch.from_numpy(observation[None]))[0].numpy()
                await socket.send(pack({"action": action, "infer_ms": 1000 * (time.monotonic() - started)}))

    async with serve(handle, "127.0.0.1", 0, compression=None) as server:
        print(f"serving on 127.0.0.1:{next(iter(server.sockets)).getsockname()[1]}", flush=True)
        await asyncio.Future()


if __name__ == "__main__":
    uvloop.run(main(sys.argv[1]))
