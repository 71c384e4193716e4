"""How the server listens, and its limits."""

import ipaddress
from dataclasses import dataclass, field
from pathlib import Path

from scenemime.errors import InputError


@dataclass(frozen=True)
class ServerSettings:
    """Refuses at once what would be unsafe."""

    host: str = "127.0.0.1"
    port: int = 50051
    """0 picks a free one."""
    token: str = field(default="", repr=False)
    """If given, every call but the health check needs it. Required beyond loopback."""
    certificate: Path | None = None
    """For TLS, in PEM, together with `key`."""
    key: Path | None = None
    max_streams: int = 1024
    idle_seconds: float = 60.0
    """A stream on which nothing moves for this long is ended."""

    def __post_init__(self) -> None:
        if not self.token and not _is_loopback(self.host):
            raise InputError(f"other machines could reach {self.host}: set SCENEMIME_TOKEN to serve there")
        if not (self.token.isascii() and self.token.isprintable()):
            raise InputError("SCENEMIME_TOKEN must be printable ASCII")
        if (self.certificate is None) != (self.key is None):
            raise InputError("TLS needs both a certificate and its key")

    def address(self, port: int) -> str:
        """`HOST:PORT`"""
        return f"[{self.host}]:{port}" if ":" in self.host else f"{self.host}:{port}"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
