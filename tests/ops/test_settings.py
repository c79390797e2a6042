import runpy
import sys

import pytest

from labeling import cli
from labeling.environment import public_address


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("FEWLABEL_S3_URL", "s3://bucket"),
        ("FEWLABEL_S3_URL", "https://host"),
        ("FEWLABEL_S3_URL", "https://key:hidden@host/bucket"),
        ("FEWLABEL_URL", "labels.example.org"),
        ("FEWLABEL_URL", "https://example.org/labels"),
        ("DATABASE_URL", "mysql://me:hidden@host/name"),
        ("FEWLABEL_LOG_LEVEL", "loud"),
        ("FEWLABEL_RATE_LIMIT", "many"),
        ("FEWLABEL_PROXIES", "nginx"),
        ("FEWLABEL_CHALLENGERS", "ture"),
        ("REDIS_URL", ":hidden@localhost:6379"),
    ],
)
def test_a_wrong_setting_is_named_without_its_password(monkeypatch, name, value):
    monkeypatch.setenv(name, value)
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    monkeypatch.delitem(sys.modules, "labeling.settings")
    monkeypatch.setattr(sys, "argv", ["fewlabel", "methods"])
    with pytest.raises(SystemExit, match=f"{name} is not usable") as refusal:
        cli.main()
    assert "hidden" not in str(refusal.value)


def test_a_value_is_taken_as_it_is_and_an_empty_one_is_none(monkeypatch):
    monkeypatch.setenv("FEWLABEL_SECRET_KEY", "$tarts like a variable")
    monkeypatch.setenv("FEWLABEL_CHALLENGERS", "")
    monkeypatch.setenv("FEWLABEL_HOSTS", "a.test, b.test")
    read = runpy.run_path(sys.modules["labeling.settings"].__file__)
    assert (read["SECRET_KEY"], read["CHALLENGERS"]) == ("$tarts like a variable", True)
    assert read["ALLOWED_HOSTS"][-2:] == ["a.test", "b.test"]


@pytest.mark.parametrize(
    ("url", "origin"),
    [
        ("HTTPS://Labels.Example.org:443/", "https://labels.example.org"),
        ("https://bücher.example:8443", "https://xn--bcher-kva.example:8443"),
        ("http://[::1]:8000", "http://[::1]:8000"),
    ],
)
def test_the_public_address_is_spelt_as_browsers_send_their_origin(url, origin):
    assert public_address(url)[0] == origin
