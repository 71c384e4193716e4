"""What ends a call with a status other than OK."""

import grpc


class CallError(Exception):
    """The call cannot be answered. The client gets this code and message."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code


def quoted(name: str) -> str:
    """A client's text, short enough for a status, which travels in a header."""
    return repr(name[:80])
