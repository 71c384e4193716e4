"""The web pages: the static files of `web/`, which hold no secret and use the same REST routes as any client."""

from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

PREFIX = "/web"
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
    "frame-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
)
"""No inline script, no text that is parsed as markup, and no other site."""
_FOLDER = Path(__file__).with_name("web")


def install(app: FastAPI) -> None:
    """Have `app` serve them."""
    app.mount(PREFIX, StaticFiles(directory=_FOLDER), "web")
    app.add_api_route("/", lambda: FileResponse(_FOLDER / "index.html"), name="index", include_in_schema=False)
