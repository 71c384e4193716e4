"""How a browser gets the token, brings another phone in, and learns where the service is."""

import segno
from fastapi import APIRouter, HTTPException, Response
from pydantic import Field
from scenemime_jobs.access import INVITATION_SECONDS
from scenemime_jobs.settings import ORIGIN_PATTERN
from scenemime_jobs.spec import Id, Strict

from scenemime_gateway.services import Stores
from scenemime_gateway.views import View

SIGN_IN, INVITATIONS = "/v1/sign-in", "/v1/invitations"
_SECRET = {"Cache-Control": "no-store"}

public = APIRouter(tags=["signing in"])
router = APIRouter(tags=["signing in"])


class SignIn(Strict):
    """What a browser has been given."""

    code: str = Field(max_length=1000)
    """That of an invitation's link, or the token itself."""


class TokenView(View):
    """What to send as `Authorization: Bearer`."""

    token: str


class Invitation(Strict):
    """Where a link is to lead."""

    origin: str = Field(pattern=ORIGIN_PATTERN)
    """The gateway as the other phone reaches it."""
    room: Id | None = None


class InvitationView(View):
    """A link that signs a browser in."""

    url: str
    qr: str
    """The link as a QR code: an SVG image in a `data:` URL."""
    seconds: int
    """For how long it works."""


class ServiceView(View):
    """Where others reach the service."""

    public_url: str | None
    policy_port: int
    """Of gRPC."""


@public.post(SIGN_IN)
async def sign_in(given: SignIn, stores: Stores, response: Response) -> TokenView:
    """Trade an invitation's code for the token. Needs no token."""
    if not (stores.access.is_invitation(given.code) or stores.access.is_token(given.code)):
        raise HTTPException(401, "that code or token is wrong, or has expired", {"WWW-Authenticate": "Bearer"})
    response.headers.update(_SECRET)
    return TokenView(token=stores.access.token)


@router.post(INVITATIONS)
def invite(wanted: Invitation, stores: Stores, response: Response) -> InvitationView:
    """A link for another phone."""
    url = stores.access.invitation(wanted.origin, wanted.room)
    response.headers.update(_SECRET)
    qr = segno.make(url, micro=False).svg_data_uri(scale=8, light="#fff")
    return InvitationView(url=url, qr=qr, seconds=INVITATION_SECONDS)


@router.get("/v1/service")
async def describe_service(stores: Stores) -> ServiceView:
    """The addresses that the pages pass on to phones and robots."""
    return ServiceView.model_validate(stores.settings)
