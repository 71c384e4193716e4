"""Reads what phone apps record. Every format gives one `Recording`."""

from scenemime.recordings.formats import open_recording
from scenemime.recordings.recording import Depth, Recording

__all__ = ["Depth", "Recording", "open_recording"]
