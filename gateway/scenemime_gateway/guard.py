"""What every request passes first."""

import secrets
import time

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scenemime_gateway import jobs, tus
from scenemime_gateway.problems import problem

PUBLIC = "/healthz"
MAX_JSON_BYTES = 1 << 20


class Guard:
    """Refuses a request without the token before reading its body, and times the others."""

    def __init__(self, app: ASGIApp, token: str, requests: Histogram) -> None:
        self._app, self._token, self._requests = app, token.encode(), requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Handle one connection's request."""
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        headers, started = Headers(scope=scope), time.monotonic()
        if resumable := scope["path"].startswith(tus.router.prefix):  # tus asks this of every request and reply
            scope["method"] = headers.get("X-HTTP-Method-Override", scope["method"]).upper()

        async def reply(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(
                    {"X-Content-Type-Options": "nosniff"} | (tus.SENT if resumable else {})
                )
                operation = getattr(scope.get("route"), "name", "none")
                self._requests.labels(operation, message["status"]).observe(time.monotonic() - started)
            await send(message)

        scheme, _, token = headers.get("Authorization", "").partition(" ")
        if scope["path"] == PUBLIC or (
            scheme.lower() == "bearer" and secrets.compare_digest(token.encode(), self._token)
        ):
            return await self._app(scope, _limited(receive) if scope["path"] == jobs.router.prefix else receive, reply)
        detail = "the token is missing or wrong; send the header `Authorization: Bearer <token>`"
        await problem(401, detail, {"WWW-Authenticate": "Bearer"})(scope, receive, reply)


def _limited(receive: Receive) -> Receive:
    """For the one route whose body is held in memory."""
    size = 0

    async def counting() -> Message:
        nonlocal size
        message = await receive()
        if (size := size + len(message.get("body", b""))) > MAX_JSON_BYTES:
            raise HTTPException(413, f"a job's request may have {MAX_JSON_BYTES} bytes at most")
        return message

    return counting
