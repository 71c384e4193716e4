"""The settings of every service, each read from `SCENEMIME_<NAME>` in the environment."""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from scenemime.errors import InputError
from scenemime.learn.options import CHECKPOINT_SECONDS

PREFIX = "SCENEMIME_"
ORIGIN_PATTERN = r"^https?://[A-Za-z0-9._:\[\]-]{1,260}$"


class Settings(BaseSettings):
    """Where things are kept, and the limits."""

    model_config = SettingsConfigDict(env_prefix=PREFIX, env_ignore_empty=True, frozen=True)

    data: Annotated[Path, AfterValidator(Path.resolve)] = platformdirs.user_data_path("scenemime")
    """This machine's folder: the default stores, uploads on their way, and scratch space."""
    database_url: str | None = Field(None, repr=False)
    """`postgresql://...`; by default SQLite in `data`."""
    files_url: str | None = None
    """A folder or `s3://bucket/prefix`; by default a folder in `data`."""
    redis_url: str | None = Field(None, repr=False)
    """`up` starts a server if there is none."""
    token: str | None = Field(None, repr=False, pattern=r"^[!-~]+$")
    """By default one is made, and kept in `data`."""
    public_url: str | None = Field(None, pattern=ORIGIN_PATTERN)
    """Where phones reach the gateway, for the pages to tell when they are opened on loopback. `up --lan` sets it."""
    policy_port: int = Field(50051, ge=1, le=65535)
    """Where the pages say that robots connect. `up` sets it."""
    lease_seconds: float = Field(20.0, ge=3)
    """A task whose worker has sent no heartbeat for this long goes to another."""
    idle_seconds: float = Field(15.0, ge=0)
    """After this long without work a stage's process is ended, which gives its memory and its GPU back."""
    checkpoint_seconds: float = Field(CHECKPOINT_SECONDS, gt=0, le=86_400)
    """The most training that a killed trainer loses."""
    max_upload_bytes: int = Field(16 << 30, gt=0)
    max_open_uploads: int = Field(1000, gt=0)
    """That are begun and not finished."""
    max_queued_jobs: int = Field(1000, gt=0)
    """Queued or running."""


def load_settings(**given: Any) -> Settings:
    """The environment's settings, with those `given` that are not None in their place."""
    try:
        return Settings(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{PREFIX}{str(first['loc'][0]).upper()}: {first['msg']}") from None
