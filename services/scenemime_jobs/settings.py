"""The settings of every service, each read from `SCENEMIME_<NAME>` in the environment."""

from pathlib import Path
from typing import Annotated, Any

import platformdirs
from pydantic import AfterValidator, Field, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from scenemime.errors import InputError

PREFIX = "SCENEMIME_"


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
