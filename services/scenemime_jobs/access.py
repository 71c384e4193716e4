"""The service's token, and the short-lived codes that stand in for it where it would be left in an address."""

import hashlib
import secrets

from itsdangerous import TimestampSigner

from scenemime.storage import atomic
from scenemime_jobs.settings import Settings

INVITATION_SECONDS = 12 * 3600
"""A day's filming."""
TICKET_SECONDS = 3600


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


class Access:
    """Codes are signed with the token, so nothing is stored, and a new token ends them all."""

    def __init__(self, token: str) -> None:
        self.token = token

    def is_token(self, given: str) -> bool:
        """Compared in constant time."""
        return secrets.compare_digest(given.encode(errors="replace"), self.token.encode())

    def invitation(self, origin: str, room: str | None = None) -> str:
        """A link that signs a browser in. The code is in its fragment, which is never sent in a request's head."""
        return f"{origin}/#/{f'rooms/{room}' if room else ''}?code={self._signer('sign-in').sign('').decode()}"

    def is_invitation(self, code: str) -> bool:
        """Whether a link's code is ours, and still good."""
        return self._signer("sign-in").validate(code.encode(errors="replace"), INVITATION_SECONDS)

    def ticket(self, path: str) -> str:
        """What lets a frame or a download, which can send no header, read one path."""
        return self._signer(f"GET {path}").sign("").decode()

    def is_ticket(self, ticket: str, path: str) -> bool:
        """Whether a ticket is ours, for this path, and still good."""
        return self._signer(f"GET {path}").validate(ticket.encode(errors="replace"), TICKET_SECONDS)

    def _signer(self, purpose: str) -> TimestampSigner:
        salt = purpose.encode(errors="replace")
        return TimestampSigner(self.token, salt, key_derivation="hmac", digest_method=hashlib.sha256)
