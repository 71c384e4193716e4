"""Start the Python 3.8 process, and take turns with it on a block of shared memory."""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

import numpy as np

from scenemime.errors import SetupError

PYTHON_VARIABLE = "SCENEMIME_ISAAC_PYTHON"
WORKER = Path(__file__).with_name("worker.py")
_HOW_TO_GET = (
    "Download Isaac Gym Preview 4 from https://developer.nvidia.com/isaac-gym, make a Python 3.8 environment, run "
    f"`pip install 'numpy<1.24' && pip install --no-deps -e isaacgym/python` in it, and set {PYTHON_VARIABLE} to its "
    "python. `scenemime doctor --sim isaacgym` then checks it"
)
_NO_LIBRARY = 3
"""The worker's exit status when it cannot import Isaac Gym."""
_PATIENCE = 600.0
"""Seconds for the start, and for a step."""


def find_python() -> Path:
    """The interpreter that has Isaac Gym."""
    if sys.platform != "linux":
        raise SetupError("Isaac Gym runs only on Linux; use --sim mujoco")
    if not (named := os.environ.get(PYTHON_VARIABLE)):
        raise SetupError(f"Isaac Gym is not set up. {_HOW_TO_GET}")
    if not (found := shutil.which(Path(named).expanduser())):
        raise SetupError(f"{PYTHON_VARIABLE} is {named}, which is not a program. {_HOW_TO_GET}")
    return Path(found).absolute()


class Worker:
    """One simulation of Isaac Gym. Its process ends with this object, or when ours does."""

    def __init__(self, python: Path, plan: dict[str, Any], folder: Path) -> None:
        """Build the simulation that `plan` describes, from the files in `folder`."""
        count, dofs = len(plan["actors"]), len(plan["dofs"])
        shapes = {"roots": [count, 13], "dofs": [count, dofs, 2], "targets": [count, dofs], "reset": [count]}
        fields = [(name, "f4", shape) for name, shape in (shapes | {"seconds": [1]}).items()]
        (folder / "plan.json").write_text(json.dumps(plan | {"shared": fields}))
        libraries = [str(python.resolve().parent.parent / "lib"), os.environ.get("LD_LIBRARY_PATH")]  # for libpython
        self._python, (self._line, theirs) = python, socket.socketpair()
        self._line.settimeout(_PATIENCE)
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - `_end` closes it
        with theirs, tempfile.TemporaryFile(dir="/dev/shm") as memory:
            block = np.memmap(memory, np.dtype(fields), "w+", shape=1).view(np.ndarray)
            self.shared: dict[str, np.ndarray] = {name: block[name][0] for name, _, _ in fields}
            handles = theirs.fileno(), memory.fileno()
            self._process = subprocess.Popen(
                [python, "-E", "-u", WORKER, folder, *map(str, handles)],
                stdin=subprocess.DEVNULL,
                stdout=self._log,
                stderr=self._log,
                pass_fds=handles,
                env=os.environ | {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))},
            )
        weakref.finalize(self, _end, self._process, self._line, self._log)
        self._wait(b"")

    @property
    def alive(self) -> bool:
        """Whether the process is still there."""
        return self._process.poll() is None

    def step(self) -> None:
        """Have it reset the marked actors, simulate one control step, and write the new state."""
        self._wait(b"s")

    def _wait(self, request: bytes) -> None:
        try:
            if request:
                self._line.sendall(request)
            if self._line.recv(1):
                return
        except TimeoutError:
            self._process.kill()
            raise SetupError(f"Isaac Gym did not answer for {_PATIENCE:.0f} s: {self._last_words()}") from None
        except ConnectionError:
            pass
        if (status := self._process.wait()) == _NO_LIBRARY:
            raise SetupError(f"{self._python} cannot load Isaac Gym ({self._last_words()}). {_HOW_TO_GET}")
        how = f"signal {-status}" if status < 0 else f"status {status}"
        raise SetupError(
            f"Isaac Gym, run by {self._python}, ended with {how}: {self._last_words()}. "
            "If it does not support this GPU, set SCENEMIME_ISAAC_CPU=1"
        )

    def _last_words(self) -> str:
        self._log.seek(max(self._log.seek(0, os.SEEK_END) - 600, 0))
        lines = self._log.read().decode(errors="replace").splitlines()
        return " / ".join(line.strip() for line in lines[-3:]) or "it printed nothing"


def _end(process: subprocess.Popen[bytes], line: socket.socket, log: IO[bytes]) -> None:
    line.close()
    process.kill()
    process.wait()
    log.close()
