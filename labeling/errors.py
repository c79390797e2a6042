"""Refusals. Their messages are written for users, and pages, API and commands all show them."""


class Refusal(Exception):
    status = 400


class BadInput(Refusal):
    """What was sent cannot be used; nothing was changed."""


class UnclearEncoding(BadInput):
    """The file may be fine, once its encoding is stated."""


class Forbidden(Refusal):
    """The user's role does not allow this."""

    status = 403


class NotFound(Refusal):
    """No such thing, or it belongs to other people."""

    status = 404


class Conflict(Refusal):
    """It contradicts what is already stored."""

    status = 409


class TooLarge(Refusal):
    status = 413


class NotNow(Refusal):
    """The same request will work after `wait` seconds."""

    status = 409

    def __init__(self, message: str, wait: int) -> None:
        super().__init__(message)
        self.wait = wait


class TooFrequent(NotNow):
    status = 429
