"""The client's one error."""

import grpc


class PolicyError(Exception):
    """The server cannot be reached, or refuses a call. The message says why."""

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(message)
        self.code = code

    @classmethod
    def of(cls, error: grpc.RpcError) -> "PolicyError":
        """From a call that failed."""
        prefix = "no policy server answers: " if error.code() == grpc.StatusCode.UNAVAILABLE else ""
        return cls(error.code(), f"{prefix}{error.details()}")
