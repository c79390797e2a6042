from typing import Any

from rest_framework.authentication import SessionAuthentication, TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from labeling.models import User
from labeling.services.people import user_of_token


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        user = user_of_token(key)
        if user is None:
            raise AuthenticationFailed("This API token is not valid.")
        return user, None


class PageAuthentication(SessionAuthentication):
    """A page says whom it was drawn for, so that what waits in an old tab is never sent in the name
    of whoever signs in next."""

    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        found = super().authenticate(request)
        if found and request.headers.get("X-Page-User") not in (None, str(found[0].pk)):
            raise AuthenticationFailed("Someone else has signed in since this page was opened.")
        return found
