import io
import json
import logging

import pytest
from django.test import Client
from django.urls import reverse

from labeling import logs
from labeling.models import Token
from labeling.services import people


@pytest.fixture
def written():
    """A function that gives the lines logged so far, as a program would get them."""
    handler = logging.StreamHandler(stream := io.StringIO())
    handler.setFormatter(logs.Lines("json"))
    logging.getLogger().addHandler(handler)
    yield lambda: [json.loads(line) for line in stream.getvalue().splitlines()]
    logging.getLogger().removeHandler(handler)


def test_a_line_is_one_json_object_with_the_ids_of_its_block(written):
    with logs.about(job=7), logs.about(dataset=3):
        logging.getLogger("x").error("two\nlines", exc_info=ValueError("bad"))
    logging.getLogger("x").error("later")
    inside, after = written()
    wanted = {"level": "ERROR", "message": "two\nlines", "job": 7, "dataset": 3}
    assert inside.items() >= (wanted | {"exception": "ValueError: bad"}).items()
    assert "job" not in after


def test_a_terminal_gets_text(monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with logs.about(job=7):
        line = logs.Lines().format(logging.LogRecord("x", logging.ERROR, "", 0, "no", (), None))
    assert line.endswith(" ERROR x job=7: no")


@pytest.mark.parametrize(
    "text",
    [
        "GET /sign-in/s3cret/?next=/",
        "/join/s3cret/",
        "/welcome/s3cret/",
        "Authorization: Bearer s3cret",
        "whsec_s3cret+/=",
        "Cannot connect to redis://:s3cret@host:6379//",
        "postgres://me:a@s3cret@host/name",
    ],
)
def test_secrets_are_hidden_in_messages_and_exceptions(written, text):
    logging.getLogger("x").error("%s", text, exc_info=ValueError(text))
    assert "s3cret" not in str(written()) and "[hidden]" in written()[0]["message"]


def test_a_request_that_fails_is_logged_with_its_ids_and_without_its_secret(
    db, written, monkeypatch
):
    user = people.create_user(name="me")
    secret = people.issue_token(user=user, use=Token.Use.SIGN_IN)
    browser = Client(raise_request_exception=False)
    browser.force_login(user)

    def fail(*args, **options):
        raise RuntimeError(secret)

    monkeypatch.setattr("django.db.models.sql.compiler.SQLCompiler.execute_sql", fail)
    for path in reverse("sign-in-link", args=[secret]), reverse("dataset", args=[5]):
        assert browser.get(path).status_code == 500
    link, page = written()
    assert secret not in str(written()) and "/sign-in/[hidden]/" in link["message"]
    assert page["dataset"] == 5
