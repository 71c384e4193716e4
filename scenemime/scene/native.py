"""Imports Open3D and pycolmap, quietly, and says what to install if they cannot load."""

from functools import cache
from typing import Any

from scenemime.errors import SetupError


@cache
def open3d() -> Any:
    """The `open3d` module."""
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise SetupError(
            f"Open3D cannot be loaded ({error}). On Debian or Ubuntu, run: apt-get install libusb-1.0-0 libegl1 libgl1"
        ) from None
    open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)
    return open3d


@cache
def pycolmap() -> Any:
    """The `pycolmap` module."""
    try:
        import pycolmap
    except (ImportError, OSError, RuntimeError) as error:
        raise SetupError(f"pycolmap cannot be loaded ({error}). Run: pip install --force-reinstall pycolmap") from None
    pycolmap.logging.minloglevel = int(pycolmap.logging.ERROR)
    return pycolmap
