"""Why the stores refuse something. The gateway turns each into its HTTP status."""

from scenemime.errors import ScenemimeError


class NotFoundError(ScenemimeError):
    """There is no such job, upload or file."""


class ConflictError(ScenemimeError):
    """It cannot be done in the state that the job or upload is in."""


class TooLargeError(ScenemimeError):
    """It is past a limit of size."""


class BusyError(ScenemimeError):
    """Too much is waiting already."""


class UnavailableError(ScenemimeError):
    """A store cannot be reached just now."""


class DiskFullError(UnavailableError):
    """There is no room to write."""

    def __init__(self) -> None:
        super().__init__("the server's disk is full; free some space or delete old jobs and uploads, then try again")
