"""Your own password and API tokens."""

from typing import Any

from rest_framework import serializers

from labeling.api.endpoints import Call, Routes
from labeling.api.pages import Page
from labeling.api.shapes import Body, Reply
from labeling.services import passwords, people
from labeling.services.access import digest_of

TOKENS = "account/tokens/"
routes = Routes()


class PasswordChange(Body):
    old = serializers.CharField(
        default="", allow_blank=True, trim_whitespace=False, help_text="Unless you have none yet."
    )
    new = serializers.CharField(trim_whitespace=False)


class NewToken(Body):
    name = serializers.CharField(help_text="What it is for, so that you know which to revoke.")


class TokenReply(Reply):
    id = serializers.IntegerField()
    name = serializers.CharField()
    created_at = serializers.DateTimeField()


class TokenWithSecret(TokenReply):
    token = serializers.CharField(help_text="Shown only now.")


@routes.post("account/password/", body=PasswordChange)
def change_password(call: Call) -> None:
    """Change your password.

    Your browsers are signed out and your tokens stay. After ten wrong tries it is a 429.
    """
    passwords.change_password(user=call.user, **call.body)


@routes.get(TOKENS, reply=TokenReply, paged=True)
def list_tokens(call: Call) -> Page:
    """List your API tokens."""
    return call.page(people.api_tokens(call.user))


@routes.post(TOKENS, body=NewToken, reply=TokenWithSecret, status=[201])
def create_token(call: Call) -> dict[str, Any]:
    """Create an API token."""
    secret = people.issue_token(user=call.user, **call.body)
    return vars(call.user.tokens.get(digest=digest_of(secret))) | {"token": secret}


@routes.delete(TOKENS + "<int:token_id>/")
def revoke_token(call: Call, token_id: int) -> None:
    """Revoke one of your API tokens."""
    people.revoke_token(user=call.user, token_id=token_id)
