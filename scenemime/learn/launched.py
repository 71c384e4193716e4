"""One rank of `launch`."""

import json
import logging
import os
import sys
import threading
from pathlib import Path
from typing import Any, TextIO

from scenemime.errors import ScenemimeError
from scenemime.learn.options import TrainSettings


class _Reports(logging.Handler):
    """The lines to the launcher. Whatever else is printed goes to standard error."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._pipe: TextIO = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)

    def send(self, *message: Any) -> None:
        self._pipe.write(json.dumps(message) + "\n")

    def emit(self, record: logging.LogRecord) -> None:
        self.send("warning", record.getMessage())


def _end_with_the_launcher() -> None:
    os.read(0, 1)
    os._exit(0)  # as a success, or torchrun would start us again


def main(folder: Path) -> None:
    """Carry out the order in a folder."""
    threading.Thread(target=_end_with_the_launcher, daemon=True).start()
    reports, order = _Reports(), json.loads((folder / "order.json").read_text())
    if os.environ["RANK"] == "0":
        logging.getLogger("scenemime").addHandler(reports)
        if os.environ["TORCHELASTIC_RESTART_COUNT"] != "0":
            reports.send("warning", "a rank died; training goes on from the last checkpoint")
    from scenemime.learn import ranks, recipes  # only now, as this takes seconds

    workspaces, output = [Path(path) for path in order["workspaces"]], Path(order["output"])
    try:
        with ranks.joined(f"file://{folder / 'ranks'}"):
            recipes.train(
                workspaces, output, TrainSettings(**order["settings"]), lambda *p: reports.send("progress", *p)
            )
            if ranks.first():
                reports.send("finished")
    except ranks.LostRankError:
        sys.exit(1)
    except (ScenemimeError, OSError) as error:
        reports.send("error", type(error).__name__, str(error))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
