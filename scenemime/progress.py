"""The callback through which long-running functions say how far they are."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Called with the share of the work that is done, from 0 to 1, and a few words on the current step."""


def silent(done: float, message: str) -> None:
    """Report nothing."""


def portion(progress: Progress, start: float, end: float) -> Progress:
    """The callback for a step that takes up `start` to `end` of the work that `progress` follows."""
    return lambda done, message: progress(start + done * (end - start), message)
