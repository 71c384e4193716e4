"""A robot's client for the scenemime policy server. It needs only NumPy, grpcio and protobuf."""

from scenemime_client.client import Client
from scenemime_client.controller import Command, Controller, Mode
from scenemime_client.errors import PolicyError

__all__ = ["Client", "Command", "Controller", "Mode", "PolicyError"]
