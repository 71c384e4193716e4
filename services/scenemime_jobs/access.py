"""The service's token."""

import secrets

from scenemime.storage import atomic
from scenemime_jobs.settings import Settings


def service_token(settings: Settings) -> str:
    """The token that is set; else one that is made once, and that only this user can read."""
    if settings.token:
        return settings.token
    path = settings.data / "token"
    if not path.exists():
        with atomic(path) as draft:
            draft.touch(0o600)
            draft.write_text(secrets.token_urlsafe(24))
    return path.read_text().strip()
