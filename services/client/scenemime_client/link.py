"""A control stream that is opened again, in the background, whenever it breaks."""

import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from queue import Empty, SimpleQueue
from time import monotonic
from typing import Any

import grpc

from scenemime_client.errors import PolicyError
from scenemime_client.v1 import policy_pb2 as pb

RETRY_SECONDS = 0.1


class Link:
    """Opens the stream, or raises `PolicyError`. From then on it neither raises nor blocks past a deadline."""

    def __init__(
        self, open_call: Callable[[Iterator[pb.ControlRequest]], Any], start: pb.Start, timeout: float
    ) -> None:
        self.error: PolicyError | None = None
        """Why the stream is down, while it is."""
        self._open_call, self._start = open_call, pb.ControlRequest(start=start)
        self._outbox: SimpleQueue[pb.ControlRequest | None] = SimpleQueue()
        self._inbox: SimpleQueue[pb.ControlResponse] = SimpleQueue()
        self._call: Any = None
        self._settled, self._closed = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_open, name="scenemime-link", daemon=True)
        self._thread.start()
        if not self._settled.wait(timeout):
            self.error = PolicyError(grpc.StatusCode.DEADLINE_EXCEEDED, f"the stream did not start in {timeout:g} s")
        if error := self.error:
            self.close()
            raise error

    def exchange(self, state: pb.State, deadline: float) -> pb.ControlResponse | None:
        """The response to this very state, if it comes before `deadline` on the monotonic clock."""
        if self.error or self._closed.is_set():
            return None
        outbox = self._outbox
        if not outbox.empty():
            with suppress(Empty):
                if outbox.get_nowait() is None:  # a state that has not left yet is out of date; an ending is not
                    outbox.put(None)
                    return None
        outbox.put(pb.ControlRequest(state=state))
        with suppress(Empty):
            while True:
                response = self._inbox.get(timeout=max(deadline - monotonic(), 0))
                if state.sequence in (response.targets.sequence, response.refusal.sequence):
                    return response
        return None

    def close(self) -> None:
        """End the stream."""
        self._closed.set()
        while self._thread.is_alive():
            if self._call:
                self._call.cancel()
            self._thread.join(0.01)

    def _keep_open(self) -> None:
        while not self._closed.is_set():
            outbox: SimpleQueue[pb.ControlRequest | None] = SimpleQueue()
            try:
                self._call = self._open_call(self._requests(outbox))
                for response in self._call:
                    if response.HasField("started"):
                        self._outbox, self.error = outbox, None
                        self._settled.set()
                    else:
                        self._inbox.put(response)
                self.error = PolicyError(grpc.StatusCode.UNAVAILABLE, "the server ended the stream")
            except grpc.RpcError as error:
                self.error = PolicyError.of(error)
            except ValueError:  # how gRPC says that the channel is closed
                self.error = PolicyError(grpc.StatusCode.CANCELLED, "the client is closed")
                self._closed.set()
            outbox.put(None)
            if not self._settled.is_set():
                self._closed.set()
                self._settled.set()
            self._closed.wait(RETRY_SECONDS)

    def _requests(self, outbox: "SimpleQueue[pb.ControlRequest | None]") -> Iterator[pb.ControlRequest]:
        yield self._start
        while (request := outbox.get()) is not None:
            yield request
