"""`python -m scenemime_trainer.mirror`: brings published policies from S3 into the folder that the server watches."""

import logging
import os
import time

import click
from scenemime_jobs.database import Database
from scenemime_jobs.errors import UnavailableError
from scenemime_jobs.files import FileStore, policy_store
from scenemime_jobs.jobs import Jobs
from scenemime_jobs.processes import service
from scenemime_jobs.settings import load_settings
from scenemime_jobs.spec import JOBS, job_key

from scenemime.workspace import PolicyPaths, Workspace

logger = logging.getLogger(__name__)

POLL_SECONDS = 2.0


def mirror(published: list[str], files: FileStore) -> None:
    """Have local copies of what the server needs of these jobs, and of no others."""
    for job in {path.name for path in (files.root / JOBS).glob("*")} - set(published):
        files.drop_copies(job_key(job))
    for job in published:
        workspace = Workspace(files.root / job_key(job))
        scene, policy = workspace.scene, PolicyPaths(workspace.policy)
        if not policy.settings.exists():  # it comes last, and marks the copy complete
            takes = workspace.root / "takes"
            for path in (scene.collision, scene.heightmap, takes, policy.onnx, policy.character, policy.settings):
                files.pull(files.key(path))


@click.command()
def main() -> None:
    """Keep `policies/jobs` in the data folder up to date until stopped."""
    with service("mirror"):
        settings = load_settings()
        database, files = Database(settings), policy_store(settings)
        database.migrate()
        while True:
            try:
                mirror(Jobs(settings, database, files).with_policy(), files)
                os.utime(files.root)  # for a container's health check
            except (UnavailableError, OSError) as error:
                logger.warning("%s", error)
            time.sleep(POLL_SECONDS)


if __name__ == "__main__":
    main()
